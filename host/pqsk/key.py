"""An open key: what it says about itself, and permission to use it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from fido2 import cbor
from fido2.ctap import STATUS, CtapError
from fido2.ctap2 import ClientPin, Ctap2, Info
from fido2.hid import CAPABILITY

from pqsk.device import Device
from pqsk.errors import ERR, Exit, Failure, explain
from pqsk.pin import require_possible

Permission = ClientPin.PERMISSION

_STATUS_COMMAND = 0x50
_LONGEST_LOCK_S = 10
# authenticatorConfig's subcommand enableLongTouchForReset (CTAP 2.3, section 6.11).
ENABLE_LONG_TOUCH = 0x04
# The ids of pqsk's settings start with "pqsk" in ASCII; getInfo lists them.
VENDOR_ID_PREFIX = int.from_bytes(b"pqsk") << 16


class User(Protocol):
    """Whoever holds the key."""

    def ask_pin(self) -> str:
        """The key's PIN. Raises `Failure` if there is no way to get it."""

    def ask_touch(self) -> None:
        """Called when the key begins to wait for a touch."""


@dataclass(frozen=True)
class Status:
    """What a pqsk key reports beyond getInfo."""

    provisioned: bool
    lists_classical_only: bool
    algorithms: list[int]
    unattended: bool
    certificate_sha256: bytes | None = None
    """Of the attestation certificate. Release 0.1.0 does not tell it."""


class Key:
    """A CTAP2 authenticator, pqsk or not. The PIN is asked for once, when first needed."""

    def __init__(self, device: Device, user: User) -> None:
        if not device.capabilities & CAPABILITY.CBOR:
            raise Failure("this key speaks only U2F. These commands need a FIDO2 key")
        self.device = device
        self.ctap = Ctap2(device)
        self._user = user
        self._pin: str | None = None
        self._exchanges = 0
        self._is_locked = False

    @property
    def info(self) -> Info:
        """The answer to getInfo when the key was opened."""
        return self.ctap.info

    def refreshed(self) -> "Key":
        """The same key, asked about itself anew."""
        return Key(self.device, self._user)

    @cached_property
    def status(self) -> Status | None:
        """None for other makers' keys, to which our vendor commands could mean anything."""
        ids = self.info.vendor_prototype_config_commands
        if not any(each & ~0xFFFF == VENDOR_ID_PREFIX for each in ids):
            return None
        reply = self.send(_STATUS_COMMAND)
        return Status(reply[1], reply[2], reply[3], reply[4], reply.get(5))

    def require_pqsk(self) -> Status:
        """The status of a pqsk key. Raises `Failure` for any other."""
        if self.status is None:
            raise Failure("this is not a pqsk key. Name another with --device")
        return self.status

    @property
    def algorithms(self) -> list[int]:
        """The COSE ids that the key serves, even those that it is set to hide from browsers."""
        if self.status:
            return self.status.algorithms
        # Keys from before CTAP 2.1 list nothing, and all have ES256.
        return [entry["alg"] for entry in self.info.algorithms] or [-7]

    @property
    def has_pin(self) -> bool:
        return self.option("clientPin")

    @property
    def long_touch_for_reset(self) -> bool | None:
        """Whether a reset needs the button held. None if the key has no such setting."""
        if self.info.long_touch_for_reset:
            return True
        return (
            False if ENABLE_LONG_TOUCH in (self.info.authenticator_config_commands or ()) else None
        )

    def option(self, name: str) -> bool:
        """Whether an option of getInfo is present and on."""
        return self.info.options.get(name, False)

    @cached_property
    def client_pin(self) -> ClientPin:
        if not ClientPin.is_supported(self.info):
            raise Failure("this key cannot have a PIN")
        return ClientPin(self.ctap)

    def send(self, command: int, parameters: Mapping[int, Any] | None = None) -> Mapping[int, Any]:
        """Sends a CTAP2 command that may take a touch."""
        return self.ctap.send_cbor(command, parameters, on_keepalive=self.on_keepalive)

    def configure(
        self, subcommand: int, parameters: Mapping[int, Any] | None = None
    ) -> Mapping[int, Any]:
        """Sends authenticatorConfig (CTAP 2.3, section 6.11), with the PIN if the key has one."""
        return self.send_subcommand(Ctap2.CMD.CONFIG, subcommand, parameters, with_pin=True)

    def send_subcommand(
        self,
        command: int,
        subcommand: int,
        parameters: Mapping[int, Any] | None,
        *,
        with_pin: bool = False,
    ) -> Mapping[int, Any]:
        """Sends a command that is built like authenticatorConfig, as some of ours are."""
        request: dict[int, Any] = {1: subcommand}
        message = b"\xff" * 32 + bytes([command, subcommand])
        if parameters is not None:
            request[2] = parameters
            message += cbor.encode(parameters)
        with self.exchange():
            if with_pin and self.has_pin:
                request[4], request[3] = self.authorise(message, Permission.AUTHENTICATOR_CFG)
            return self.send(command, request)

    @contextmanager
    def exchange(self) -> Iterator[None]:
        """Commands that belong together. From a `lock` or `token` inside, others have to wait.

        Another program's command would otherwise end a token or a listing. Its wrong PIN would even
        replace the key agreement, and so make our right PIN cost an attempt.
        """
        self._exchanges += 1
        try:
            yield
        except BaseException as error:
            # If a reply is still due or the key is lost, the lock is left to run out.
            is_refusal = isinstance(error, Failure) and error.status != Exit.NO_KEY
            self._is_locked &= is_refusal or isinstance(error, CtapError)
            raise
        finally:
            self._exchanges -= 1
            if self._is_locked and not self._exchanges:
                self._is_locked = False
                self.device.lock(0)

    def lock(self) -> None:
        """Keeps other programs out for the next ten seconds, or until the `exchange` ends."""
        # CTAPHID_LOCK is optional, and release 0.1.0 makes those that it keeps out repeat commands.
        if self.status and "FIDO_2_3" in self.info.versions:
            self.device.lock(_LONGEST_LOCK_S)
            self._is_locked = True

    def on_keepalive(self, status: int) -> None:
        if status == STATUS.UPNEEDED:
            self._user.ask_touch()

    def token(self, permission: Permission, rp_id: str | None = None) -> bytes:
        """A fresh PIN token. Every touch ends the last one's permissions."""
        if not self.has_pin:
            raise explain(CtapError(ERR.PIN_NOT_SET))
        if self.info.force_pin_change:
            raise Failure("the key demands a new PIN first. Run `pqsk pin change`", Exit.PIN)
        # Forgotten until the key accepts it, so that a wrong PIN costs one attempt and no more.
        pin, self._pin = self._pin or self._user.ask_pin(), None
        require_possible(pin, self.info)
        with self.exchange():
            self.lock()
            try:
                token = self.client_pin.get_pin_token(pin, permission, rp_id)
            except CtapError as error:
                raise self.explain_pin_error(error) from None
        self._pin = pin
        return token

    def authorise(
        self, message: bytes, permission: Permission, rp_id: str | None = None
    ) -> tuple[bytes, int]:
        """The pinUvAuthParam for `message`, and the number of its protocol."""
        token = self.token(permission, rp_id)
        protocol = self.client_pin.protocol
        return protocol.authenticate(token, message), protocol.VERSION

    def explain_pin_error(self, error: CtapError) -> Failure:
        """`explain`, with the number of attempts left after a wrong PIN."""
        if error.code != ERR.PIN_INVALID:
            return explain(error)
        attempts, _ = self.client_pin.get_pin_retries()
        return explain(error, f"wrong PIN. Attempts left before it is blocked for good: {attempts}")
