//! Where things lie in the flash. Build scripts read this file too.
//!
//! A key that takes updates keeps its bootloader for life, so none of this may ever change.

/// The page in which a swap is noted. The bootloader lies below it.
pub const SWAP_STATE: usize = 0x2000;
/// The active bank, from which an image that takes updates runs. The spare bank follows it.
pub const ACTIVE_BANK: usize = 0x3000;
/// The size of the active bank, and so of the largest update.
pub const BANK_BYTES: usize = 94 * 4096;
/// The store, where OpenSK has it too. The Dongle's bootloader begins at 0xE0000.
pub const STORE: usize = 0xC_0000;

const _: () = assert!(SWAP_STATE + 4096 == ACTIVE_BANK);
const _: () = assert!(ACTIVE_BANK + 2 * BANK_BYTES + 4096 <= STORE);
