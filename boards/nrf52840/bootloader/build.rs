//! Writes the bootloader's memory map.

use std::path::PathBuf;
use std::{env, fs};

#[allow(dead_code, reason = "the bootloader uses the rest")]
#[path = "../chip/src/layout.rs"]
mod layout;

fn main() {
    let map = format!(
        "MEMORY {{
           FLASH : ORIGIN = 0, LENGTH = {}
           RAM : ORIGIN = 0x20000000, LENGTH = 2K
         }}",
        layout::SWAP_STATE
    );
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("memory.x"), map).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rustc-link-arg-bins=--nmagic");
}
