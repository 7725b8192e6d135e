"""Adds an interrupt to the deepest chain of calls, and holds the sum against the reserve."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from pathlib import Path

from tools import BUILD, ToolError
from tools.builder.stack.chains import Chain, Chains, Link, depth
from tools.builder.stack.facts import FACTS, Fact
from tools.builder.stack.program import Program, Unbounded

# Armv7-M Architecture Reference Manual, B1.5.7: 8 words, 18 more for the floating-point unit, and
# one to align them. Tock leaves that unit off, and its handlers have a stack of their own.
_SAVED_BYTES = 4 * (8 + 18 + 1)
_SAVED_BYTES_ON_TOCK = 4 * (8 + 1)


@dataclass(frozen=True)
class Bound:
    """The most stack that an image can use, and what is reserved for it."""

    chain: Chain
    reserved: int

    @property
    def bytes(self) -> int:
        """The bound itself."""
        return depth(self.chain)

    def table(self) -> str:
        """The chain, outermost first, with the bytes of each function."""
        runs = ((link, len(list(run))) for link, run in groupby(self.chain))
        return "\n".join(
            f"{link.bytes * times:8,}  {link.name}" + (f" ({times} times)" if times > 1 else "")
            for link, times in runs
        )


def measure(elf: Path, facts: Sequence[Fact] = FACTS) -> Bound:
    """Works out an image's bound. One handler is counted, since none preempts another."""
    try:
        program = Program(elf)
        chains = Chains(program, facts)
        thread = max(map(chains.deepest, sorted(chains.starts)), key=depth)
        handler = max(map(chains.deepest, sorted(program.handlers)), key=depth, default=())
    except Unbounded as error:
        raise ToolError(f"The stack of {elf.name} has no bound: {error}") from None
    saved = _SAVED_BYTES if program.handlers else _SAVED_BYTES_ON_TOCK
    interrupt = Link("(registers that an interrupt saves)", saved)
    return Bound((*thread, interrupt, *handler), len(program.stack))


def check(elf: Path) -> None:
    """Refuses an image whose stack could overflow. One that has passed is not analysed again."""
    inputs = [elf, *sorted(Path(__file__).parent.glob("*.py"))]
    passed = BUILD / "stack" / sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()
    if passed.exists():
        return
    bound = measure(elf)
    if bound.bytes > bound.reserved:
        raise ToolError(
            f"{elf.name} can use {bound.bytes:,} bytes of stack, but {bound.reserved:,} are "
            "reserved. Shrink a frame in this chain of calls, or reserve more in the board's "
            f"build.rs.\n{bound.table()}"
        )
    passed.parent.mkdir(parents=True, exist_ok=True)
    passed.touch()
