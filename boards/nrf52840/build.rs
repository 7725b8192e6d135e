//! Writes the memory map, through which the linker enforces the budgets for RAM and flash.

use std::path::PathBuf;
use std::{env, fs};

use pqsk_dilithium::{FAST_SCRATCH_WORDS, TINY_SCRATCH_WORDS};

#[allow(dead_code, reason = "the firmware uses the rest")]
#[path = "chip/src/layout.rs"]
mod layout;

include!("../stack_reserve.rs");

/// The heap and every other static.
const STATIC_BYTES: usize = 33_024;
/// The stack beside the signer's scratch space: the deepest command's frames, and an interrupt's.
const FRAME_BYTES: usize = 11_264;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("none") {
        return;
    }
    let feature = |name| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();

    // On the Dongle, the first page is Nordic's master boot record.
    let mut flash_start = if feature("DONGLE") { 0x1000 } else { 0 };
    let mut flash_bytes = if feature("RESEARCH") { 384_000 } else { 300_000 };
    let mut sections = String::new();
    if feature("UPDATES") {
        // The budget covers the bootloader too.
        (flash_start, flash_bytes) = (layout::ACTIVE_BANK, flash_bytes - layout::ACTIVE_BANK);
        sections = room_for_updates();
    }
    let stack_bytes = if feature("RESEARCH") {
        // Falcon takes more than any profile does.
        144 * 1024 - STATIC_BYTES
    } else if feature("FAST") {
        stack_around(FRAME_BYTES, FAST_SCRATCH_WORDS)
    } else if feature("TINY") {
        stack_around(FRAME_BYTES, TINY_SCRATCH_WORDS)
    } else {
        64 * 1024 - STATIC_BYTES
    };

    // The stack lies lowest, so that it overflows out of RAM rather than into the heap.
    // That raises MemoryManagement, whose handler therefore must not use the stack.
    let map = format!(
        "MEMORY {{
           FLASH : ORIGIN = {flash_start}, LENGTH = {flash_bytes}
           STACK : ORIGIN = 0x20000000, LENGTH = {stack_bytes}
           RAM : ORIGIN = ORIGIN(STACK) + LENGTH(STACK), LENGTH = {STATIC_BYTES}
         }}
         _stack_end = ORIGIN(STACK);
         _stack_start = ORIGIN(STACK) + LENGTH(STACK);
         MemoryManagement = HardFault;
         {sections}"
    );
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("memory.x"), map).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rustc-link-arg-bins=--nmagic");
}

/// Two sections that tools/builder/updates.py fills in, so that no key or version is compiled.
fn room_for_updates() -> String {
    format!(
        "MEMORY {{ BOOTLOADER : ORIGIN = 0, LENGTH = {} }}
         SECTIONS {{
           .bootloader : {{ LONG(0); . = LENGTH(BOOTLOADER); }} > BOOTLOADER
           .manifest ORIGIN(FLASH) + 256 : {{ KEEP(*(.manifest)) }} > FLASH
         }} INSERT AFTER .vector_table;
         _stext = ALIGN(ADDR(.manifest) + SIZEOF(.manifest), ALIGNOF(.text));",
        layout::ACTIVE_BANK
    )
}
