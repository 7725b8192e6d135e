"""`pqsk firmware`: makes an update key, and signs images with it. No security key is needed."""

import os
from argparse import Namespace
from functools import partial
from hashlib import sha256
from pathlib import Path

from pqsk import firmware
from pqsk.cli import files
from pqsk.cli.command import Commands
from pqsk.cli.terminal import Terminal
from pqsk.errors import Exit, Failure


def add_to(commands: Commands) -> None:
    group = commands.add_group("firmware", None, "make an update key, and sign images with it")

    add = group.add("keygen", keygen, "make an update key").add_argument
    add(
        "-o",
        "--output",
        required=True,
        type=files.new_file,
        metavar="NAME",
        help="writes NAME.key, which is private, and NAME.pub",
    )

    add = group.add("sign", sign, "sign an image, for `pqsk update`").add_argument
    add("image", type=files.named_file, metavar="IMAGE", help="build/nrf52840dk.bin")
    add("--key", required=True, type=files.named_file, metavar="NAME.key", help="the update key")
    add("-o", "--output", required=True, type=files.new_file, metavar="FILE", help="the update")


def keygen(arguments: Namespace, terminal: Terminal) -> None:
    private, public = (Path(f"{arguments.output}{suffix}") for suffix in (".key", ".pub"))
    for path in (private, public):
        if os.path.lexists(path):
            message = f"{path} exists, and a key may depend on it. Choose another name"
            raise Failure(message, Exit.BAD_INPUT)
    key = firmware.UpdateKey.generate()
    with open(private, "xb", opener=partial(os.open, mode=0o600)) as file:
        file.write(key.private_pem())
    files.write(public, key.public_pem(), terminal)

    fingerprint = sha256(key.public_key()).hexdigest()
    terminal.data(
        {"private_key": str(private), "public_key": str(public), "update_key_sha256": fingerprint}
    )
    rows = [("Private key", private), ("Public key", public), ("Update key SHA-256", fingerprint)]
    terminal.table(["", ""], rows)
    terminal.note(
        f"Keep {private} secret, and keep a copy: a locked key has no other way to update."
    )


def sign(arguments: Namespace, terminal: Terminal) -> None:
    roles = {"the image": arguments.image, "--key": arguments.key, "--output": arguments.output}
    files.reserve(roles, terminal)
    image, manifest = firmware.load_image(arguments.image)
    ask_password = partial(terminal.ask_secret, f"password of {arguments.key}", Exit.BAD_INPUT)
    key = firmware.UpdateKey.load(arguments.key, ask_password)
    update = firmware.Update.sign(image, manifest, key)
    files.write(arguments.output, update.encode(), terminal)

    digest, fingerprint = update.image_sha256.hex(), sha256(manifest.update_key).hexdigest()
    terminal.data(
        {
            "update": str(arguments.output),
            "board": manifest.board,
            "image_version": manifest.version,
            "image_sha256": digest,
            "update_key_sha256": fingerprint,
        }
    )
    rows = [
        ("Update", arguments.output),
        ("Board", manifest.board),
        ("Image version", manifest.version),
        ("Image SHA-256", digest),
        ("Update key SHA-256", fingerprint),
    ]
    terminal.table(["", ""], rows)
    if manifest.update_key != key.public_key():
        terminal.note(
            f"Warning: this image was built with another update key than {arguments.key}. "
            "Once it is installed, only that other key can sign updates."
        )
