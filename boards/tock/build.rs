//! Tells the linker script how much memory this build may use.

use std::env;

use pqsk_dilithium::TINY_SCRATCH_WORDS;

include!("../stack_reserve.rs");
include!("src/fast.rs");

/// The stack beside the signer's scratch space: the deepest command's frames, and a margin.
const FRAME_BYTES: usize = 10_752;

fn main() {
    let feature = |name| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();
    // The stack, and a limit for all RAM. Profile `fast` may take all that a process is given.
    let (stack, ram) = if feature("FAST") {
        (stack_around(FRAME_BYTES, FAST_SCRATCH_WORDS), 112 * 1024)
    } else if feature("TINY") {
        (stack_around(FRAME_BYTES, TINY_SCRATCH_WORDS), 64 * 1024)
    } else {
        (32 * 1024, 64 * 1024)
    };
    println!("cargo::rerun-if-changed=layout.ld");
    println!("cargo::rustc-link-arg-bins=--defsym=STACK_BYTES={stack}");
    println!("cargo::rustc-link-arg-bins=--defsym=RAM_BYTES={ram}");
    println!("cargo::rustc-link-arg-bins=--nmagic");
    println!("cargo::rustc-link-arg-bins=-T{}/layout.ld", env!("CARGO_MANIFEST_DIR"));
}
