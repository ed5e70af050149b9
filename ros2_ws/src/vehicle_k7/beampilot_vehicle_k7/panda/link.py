"""One USB connection to a Panda, from the handshake to its end."""

import contextlib
import enum
from collections.abc import Sequence

import usb1

from beampilot_vehicle_k7.panda.firmware import CHECKED, Mode, PandaHealth, identify
from beampilot_vehicle_k7.panda.streams import Frame

VENDORS = (0xBBAA, 0x3801)
PRODUCT, BOOTSTUB = 0xDDCC, 0xDDEE
BUSES = (0, 1, 2)
_CAN_IN, _CAN_OUT = 0x81, 3
_READ_SIZE = 16384  # bytes
_FRAMES_PER_WRITE = 16  # the firmware takes about 256 bytes at a time
_RECEIVE_QUEUE = 0xFFFF
_TICK_TIMEOUT = 10  # ms; a Panda answers within one, with no data if it has none
_HANDSHAKE_TIMEOUT = 2000  # ms; a change of mode restarts its CAN controllers


class _Request(enum.IntEnum):
    RESET_STREAM = 0xC0
    HEALTH = 0xD2
    VERSION_TEXT = 0xD6
    SAFETY_MODE = 0xDC
    PACKET_VERSIONS = 0xDD
    POWER_SAVE = 0xE7
    CLEAR_QUEUE = 0xF1
    HEARTBEAT = 0xF3


class LinkError(Exception):
    """No Panda can be used. The message says why, to the driver."""


class Link:
    """Making one blocks for the handshake. After that no transfer outlasts a tick."""

    def __init__(self, context: usb1.USBContext, wanted: Mode) -> None:
        self._timeout = _HANDSHAKE_TIMEOUT
        self._handle = _find(context).open()
        with contextlib.ExitStack() as undo:
            undo.callback(self._handle.close)
            self._handle.claimInterface(0)
            self._identify()
            self._wake()
            # Asked for a mode that it lacks, a Panda falls silent. It can still listen for us.
            self.mode = wanted if self._set_mode(wanted) else Mode.NO_OUTPUT
            if self.mode != wanted and not self._set_mode(self.mode):
                raise LinkError(f"Panda firmware {self.version} does not keep a safety mode")
            self._start_stream()
            undo.pop_all()
        self._timeout = _TICK_TIMEOUT

    def heartbeat(self, engaged: bool) -> None:
        self._tell(_Request.HEARTBEAT, int(engaged))

    def health(self) -> PandaHealth:
        packet = self._ask(_Request.HEALTH)
        if len(packet) < self._firmware.health.size:
            raise LinkError(f"the Panda's health packet has only {len(packet)} bytes")
        return PandaHealth(*self._firmware.health.unpack_from(packet))

    def read(self) -> list[Frame]:
        return self._stream.decode(self._read_bytes())

    def drop_backlog(self) -> None:
        self._tell(_Request.CLEAR_QUEUE, _RECEIVE_QUEUE)

    def write(self, frames: Sequence[Frame]) -> None:
        for at in range(0, len(frames), _FRAMES_PER_WRITE):
            transfer = self._stream.encode(frames[at : at + _FRAMES_PER_WRITE])
            self._handle.bulkWrite(_CAN_OUT, transfer, self._timeout)

    def close(self) -> None:
        """Give the car back its own frames, if the Panda is still there. This may block."""
        self._timeout = _HANDSHAKE_TIMEOUT
        with contextlib.suppress(usb1.USBError):
            self._tell(_Request.SAFETY_MODE, Mode.NO_OUTPUT)
        self._handle.close()

    def _identify(self) -> None:
        self.version = self._ask(_Request.VERSION_TEXT).decode("ascii", "replace").strip("\0")
        versions = self._ask(_Request.PACKET_VERSIONS)
        if (firmware := identify(versions)) is None:
            raise LinkError(
                f"Panda firmware {self.version} has unknown packet versions ({versions.hex(' ')})"
            )
        self._firmware, self._stream = firmware, firmware.stream()

    def _wake(self) -> None:
        # Left without heartbeats, as while this computer boots, it switches buses 1 and 2 off.
        self.heartbeat(False)
        self._tell(_Request.POWER_SAVE, 0)
        for bus in BUSES:  # nothing that an earlier connection queued may go out
            self._tell(_Request.CLEAR_QUEUE, bus)

    def _set_mode(self, mode: Mode) -> bool:
        self._tell(_Request.SAFETY_MODE, mode)
        health = self.health()
        return (health.mode, health.parameter) == (mode, 0)

    def _start_stream(self) -> None:
        self.drop_backlog()
        self._read_bytes()  # an earlier connection may have left half a transfer
        if self._firmware is CHECKED:  # older firmware gives this request another meaning
            self._tell(_Request.RESET_STREAM, 0)

    def _read_bytes(self) -> bytes:
        try:
            return bytes(self._handle.bulkRead(_CAN_IN, _READ_SIZE, self._timeout))
        except usb1.USBErrorTimeout as timeout:
            return bytes(timeout.received)

    def _ask(self, request: _Request) -> bytes:
        return bytes(self._handle.controlRead(usb1.TYPE_VENDOR, request, 0, 0, 64, self._timeout))

    def _tell(self, request: _Request, value: int) -> None:
        self._handle.controlWrite(usb1.TYPE_VENDOR, request, value, 0, b"", self._timeout)


def _find(context: usb1.USBContext) -> usb1.USBDevice:
    devices = [d for d in context.getDeviceList(skip_on_error=True) if d.getVendorID() in VENDORS]
    pandas = [device for device in devices if device.getProductID() == PRODUCT]
    if len(pandas) > 1:
        raise LinkError(f"{len(pandas)} Pandas are plugged in; unplug all but the car's")
    if pandas:
        return pandas[0]
    if any(device.getProductID() == BOOTSTUB for device in devices):
        raise LinkError("the Panda is in its bootloader; flash its firmware")
    raise LinkError("no Panda is plugged in")
