"""Puts a built image on a real board. Only --clear-storage ever erases the store."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from tools import ToolError
from tools.builder import tock
from tools.builder.boards import Board, Form
from tools.builder.image import flash_contents
from tools.deploy.flash import self_lock
from tools.deploy.flash.dfu import Dfu
from tools.deploy.flash.job import Job, keep_off_store
from tools.deploy.flash.programmer import Programmer
from tools.deploy.flash.swd import Nrfjprog, Nrfutil, OpenOcd, ProbeProgrammer, PyOcd, Tockloader

PROGRAMMERS: dict[str, tuple[type[Programmer], ...]] = {
    "nrf52840dk-tock": (Tockloader, Nrfutil, Nrfjprog, PyOcd, OpenOcd),
    "nrf52840dk": (Nrfutil, Nrfjprog, PyOcd, OpenOcd),
    "nrf52840-dongle": (Dfu,),
}
"""Each board's programmers, in the order in which they are looked for."""

PROGRAMMER_NAMES = sorted({kind.name for kinds in PROGRAMMERS.values() for kind in kinds})

CLEAR_WARNING = (
    "--clear-storage erases the PIN, the attestation key and every credential, passkey or not. "
    "You lose access to each account that has no other way to sign in."
)
LOCK_WARNING = (
    "--lock-device shuts out all debuggers, so that the credentials cannot be read out that way. "
    "The chip can then only be flashed again by erasing every credential."
)
NO_UPDATES = "That ends updates, unless you flash --board=nrf52840dk with --update-key."
SIGNED_UPDATES = "`pqsk update` goes on working, for as long as you have the private update key."


def install(
    board: Board,
    image: Path,
    *,
    programmer: str | None = None,
    kernel: Path | None = None,
    clear_storage: bool = False,
    lock_device: bool = False,
    dry_run: bool = False,
    probe: str | None = None,
    assume_yes: bool = False,
    takes_updates: bool = False,
) -> None:
    """Flashes, verifies and starts what `build` returned. A dry run only prints the commands."""
    if kernel and board.form is not Form.TOCK:
        raise ToolError(f"{board.name} needs no kernel; --kernel is for nrf52840dk-tock.")
    if probe is not None and not re.fullmatch(r"\w[\w:.-]*", probe, re.ASCII):
        raise ToolError(f"--probe takes a serial number, and {probe!r} is none.")
    is_tock = board.form is Form.TOCK
    contents = tock.flash_contents(image, kernel) if is_tock else flash_contents(image)
    for address, data in contents.items():
        keep_off_store(address, len(data), "any programmer")

    tool = _choose(board, programmer, must_exist=not dry_run)(probe)
    if not dry_run:
        tool.choose_probe()
    job = Job(image, contents, image.with_suffix(".flash"), clear_storage, lock_device)
    shutil.rmtree(job.folder, ignore_errors=True)
    job.folder.mkdir()
    steps = tool.steps(job)

    keeps_kernel = is_tock and not kernel
    if dry_run:
        if keeps_kernel and not lock_device:
            _warn(self_lock.UNKNOWN_KERNEL.warning)
        print(shlex.join(["cd", str(job.folder)]))
        for step in steps:
            print(f"# {step.request} {step.purpose}" if step.request else f"# {step.purpose}")
            print(shlex.join(step.command))
        return
    if clear_storage:
        _confirm(CLEAR_WARNING, "erase", assume_yes)
    if lock_device:
        consequence = SIGNED_UPDATES if takes_updates else NO_UPDATES
        _confirm(f"{LOCK_WARNING} {consequence}", "lock", assume_yes)
    elif isinstance(tool, ProbeProgrammer):
        match self_lock.risk(tool, keeps_kernel=keeps_kernel):
            case self_lock.Risk(warning, certain=True):
                _confirm(warning, "lock", assume_yes)
            case self_lock.Risk(warning):
                _warn(warning)
    for step in steps:
        tool.run(step, job.folder)

    print(f"Installed {image.name} with {tool.name}.")
    if keeps_kernel:
        print("It needs OpenSK's kernel on the board. If no key appears on USB, give --kernel.")
    print(f"Before you use the key, replug it: {tool.how_to_replug}.")
    if lock_device:
        print("The lock holds from then.")


def _choose(board: Board, name: str | None, *, must_exist: bool) -> type[Programmer]:
    """The programmer of that name, or else the first of the board's that is installed."""
    offered = PROGRAMMERS[board.name]
    candidates = [kind for kind in offered if name in (None, kind.name)]
    if not candidates:
        names = ", ".join(kind.name for kind in offered)
        raise ToolError(f"{board.name} cannot be flashed with {name}; its programmers: {names}.")
    if installed := [kind for kind in candidates if not kind.missing_programs()]:
        return installed[0]
    if not must_exist:
        return candidates[0]
    ways = (
        f"  {kind.name} lacks {' and '.join(kind.missing_programs())}. {kind.how_to_install}"
        for kind in candidates
    )
    raise ToolError("\n".join([f"No programmer for {board.name} is ready:", *ways]))


def _warn(warning: str) -> None:
    print(f"Warning: {warning}", file=sys.stderr)


def _confirm(warning: str, word: str, assume_yes: bool) -> None:
    _warn(warning)
    if assume_yes:
        return
    try:
        answer = input(f"Type '{word}' to go on: ")
    except EOFError:
        answer = ""
    if answer.strip() != word:
        raise ToolError("Not confirmed, so nothing was changed. In a script, add --yes.")
