"""What the machine code cannot tell about the depth of calls, and why each statement is true.

A fact only ever takes chains of calls away. Without one, a call through a pointer may reach every
function whose address is taken, and a cycle of calls fails the build. So where a compiler inlines
or renames a function that a fact names, the bound can grow, but never shrink.

Functions are named by regular expressions that fit both of Rust's ways to spell a symbol.
"""

from typing import NamedTuple


class Recursion(NamedTuple):
    """Each of these functions is on the stack at most this many times."""

    functions: str
    times: int


class Nesting(NamedTuple):
    """At most this many calls through pointers to any of these functions are under way at once."""

    targets: str
    times: int


class Never(NamedTuple):
    """While one of the first functions is on the stack, no pointer leads to one of the second."""

    beneath: str
    targets: str


Fact = Recursion | Nesting | Never

_DROP = r"^core::ptr::drop_\w+(::)?<"
_ITERATORS = rf"^<?core::iter::|{_DROP}core::iter::"
_PROGRESS = r"^<?pqsk::algorithms::Signer<.*::serving::|vtable.shim|shim:vtable"
_LEAVES = r"^<?pqsk_sphincs::"

FACTS: tuple[Fact, ...] = (
    # OpenSK's `cbor_read` and `cbor_write` allow five levels, and refuse in the sixth call.
    Recursion(r"^<?sk_cbor::(reader|writer)::", 6),
    # A value has five levels if it was read, and a reply could wrap it in as many.
    Recursion(rf"^<sk_cbor::values::Value\w* as |{_DROP}.*sk_cbor::values::Value", 10),
    # Only CBOR maps are sorted, and the heap holds under 2^10 of their entries. Quicksort splits
    # them 2 * 9 times at most. Its next call starts a second merge sort, which calls it once more.
    Recursion(r"^core::slice::sort::stable::quicksort::quicksort\b", 20),
    Recursion(r"^core::slice::sort::stable::drift::sort\b", 2),
    # Each call looks at an eighth of those entries.
    Recursion(r"^core::slice::sort::shared::pivot::median3_rec\b", 4),
    # Falcon's sampler halves the degree, from at most 1024 down to 1.
    Recursion(r"^<?fn_dsa_sign::sampler::.*::ffsamp_fft_inner$", 11),
    # The only boxed iterators are the log's, and the two in `src/store` that each wrap that one.
    Nesting(_ITERATORS, 2),
    # The signers' callback serves the link, and neither signs nor reads the store. A closure's
    # table also holds a shim, which only a `Box<dyn FnOnce>` would call.
    Nesting(_PROGRESS, 1),
    Never(_PROGRESS, f"{_ITERATORS}|{_LEAVES}"),
    # A SPHINCS+ tree is given a closure that makes a leaf, and a leaf holds no tree.
    Nesting(_LEAVES, 1),
    # The signers are given nothing of the store's, and ML-DSA nothing of SPHINCS+'s.
    Never(r"^<?pqsk_(signatures|sphincs)::", _ITERATORS),
    Never(r"^<?pqsk_dilithium::", f"{_ITERATORS}|{_LEAVES}"),
    # The USB stack is given pointers to its classes alone.
    Never(r"^USBD$|^<?usb_device::", f"{_ITERATORS}|{_PROGRESS}|{_LEAVES}"),
)
