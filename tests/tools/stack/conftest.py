"""Links small programs in assembly, with the tools that come with Rust."""

import subprocess

import pytest

from tools.builder import rust

TOP = 0x2000_1000
PRELUDE = """
.syntax unified; .thumb; .fpu fpv4-sp-d16
.macro function name; .type \\name, %function; \\name:; .endm
.macro leaf name, bytes; function \\name; sub sp, #\\bytes; add sp, #\\bytes; bx lr; .endm
"""
VECTORS = """
.section .vector_table, "a"; .word _stack_start, main, idle, 0, {}
.text; function idle; b idle
"""


@pytest.fixture
def link(tmp_path):
    """Gives the ELF file for the text of `main` and all that follows it."""
    compiler, linker = map(rust.llvm_program, ("llc", "rust-lld"))

    def link(text, *, handlers="0", reserve=4096, tock=False, relocations=True):
        vectors = ".data; .word _stack_top; .text" if tock else VECTORS.format(handlers)
        lines = f"{PRELUDE}{vectors}\n.global main; function main\n{text}".splitlines()
        escaped = (line.replace("\\", "\\5c").replace('"', "\\22") for line in lines)
        module = "".join(f'module asm "{line}"\n' for line in escaped)
        compiled, elf = tmp_path / "program.o", tmp_path / "program.elf"
        command = [compiler, f"-mtriple={rust.TARGET}", "-filetype=obj", "-o", compiled]
        subprocess.run(command, input=module, text=True, check=True)
        low, high = ("_sram_origin", "_stack_top") if tock else ("_stack_end", "_stack_start")
        command = [linker, "-flavor", "gnu", "--entry=main", compiled, "-o", elf]
        command += [f"--defsym={low}={TOP - reserve}", f"--defsym={high}={TOP}"]
        subprocess.run([*command, *["--emit-relocs"] * relocations], check=True)
        return elf

    return link
