//! The running image, as it lies in flash.

use core::arch::asm;
use core::{ptr, slice};

use sha2::{Digest, Sha256};

unsafe extern "C" {
    static __vector_table: u8;
    /// Where the initial values of the statics lie, last in the image, and where they go in RAM.
    static __sidata: u8;
    static __sdata: u8;
    static __edata: u8;
}

/// The digest of the image, from its vector table to its end.
pub fn sha256() -> [u8; 32] {
    let statics_bytes = (&raw const __edata).addr() - (&raw const __sdata).addr();
    let end = (&raw const __sidata).addr() + statics_bytes;
    let (first_word, rest): (u32, usize);
    // SAFETY: this reads the image's first word. That may lie at address 0, where Rust cannot.
    unsafe {
        asm!("ldr {}, [{}], #4", out(reg) first_word, inout(reg) (&raw const __vector_table).addr() => rest);
    }
    // SAFETY: nothing writes to the image while it runs.
    let rest = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(rest), end - rest) };
    Sha256::new_with_prefix(first_word.to_le_bytes()).chain_update(rest).finalize().into()
}
