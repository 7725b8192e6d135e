//! A range of the banks' flash, as `embassy-boot` wants to see it.

use core::cell::RefCell;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

use crate::{Banks, Flash, PAGE_BYTES};

pub struct Partition<'a, 'b, F> {
    pub banks: &'a RefCell<&'b mut Banks<F>>,
    pub start: usize,
    pub bytes: usize,
}

impl<F> ErrorType for Partition<'_, '_, F> {
    type Error = NorFlashErrorKind;
}

impl<F: Flash> ReadNorFlash for Partition<'_, '_, F> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let flash = &self.banks.borrow().flash;
        bytes.copy_from_slice(flash.read(self.start + offset as usize, bytes.len()));
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes
    }
}

impl<F: Flash> NorFlash for Partition<'_, '_, F> {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = PAGE_BYTES;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        let mut pages = (from as usize..to as usize).step_by(PAGE_BYTES);
        let erased = pages.try_for_each(|page| self.banks.borrow_mut().erase(self.start + page));
        erased.map_err(|_| NorFlashErrorKind::Other)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let written = self.banks.borrow_mut().write(self.start + offset as usize, bytes);
        written.map_err(|_| NorFlashErrorKind::Other)
    }
}
