//! The store's pages. They are erased in slices, so that the button and USB are served meanwhile.

use core::{ptr, slice};

use pqsk::{Fault, Flash, PAGE_BYTES, STORE_BYTES, STORE_PAGES};
use pqsk_nrf52840_chip::layout::STORE;
use pqsk_nrf52840_chip::nvmc;

/// The store's flash.
pub struct Store(());

impl Store {
    /// # Safety
    ///
    /// There may be only one, since a write through one changes what another has lent out.
    pub unsafe fn new() -> Self {
        Self(())
    }
}

impl Flash for Store {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the range is flash that the image does not reach, changed only by `&mut self`.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(STORE), STORE_BYTES) }
    }

    fn write(&mut self, offset: usize, words: &[u8]) -> Result<(), Fault> {
        let (words, rest) = words.as_chunks::<4>();
        let inside = offset <= STORE_BYTES && words.len() <= (STORE_BYTES - offset) / 4;
        if !inside || !offset.is_multiple_of(4) || !rest.is_empty() {
            return Err(Fault);
        }
        let mut cells = (STORE + offset..).step_by(4).zip(words);
        // SAFETY: each word is aligned and in the store, of which no borrow is alive.
        cells
            .all(|(address, word)| unsafe { nvmc::write(address, *word) })
            .then_some(())
            .ok_or(Fault)
    }

    fn erase(&mut self, page: usize) -> Result<(), Fault> {
        // SAFETY: the page is in the store, of which no borrow is alive.
        let erased =
            page < STORE_PAGES && unsafe { nvmc::erase_in_slices(STORE + page * PAGE_BYTES) };
        erased.then_some(()).ok_or(Fault)
    }
}
