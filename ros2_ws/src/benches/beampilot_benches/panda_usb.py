"""A Panda as libusb shows it, for the driver in `beampilot_vehicle_k7.panda` to talk to.

It follows commaai/panda's `main_comms.h`, `can_comms.h` and `main.c`, and shares no code with the
driver. Its safety mode blocks frames by `permits` alone: it holds no torque rules.
"""

import struct
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from typing import Any, Literal, TypeVar

import can
import usb1
from can.util import channel2int, len2dlc

from beampilot_vehicle_k7.panda.bus import PandaBus

T = TypeVar("T")
Generation = Literal["2022", "2026"]
SILENT, NO_OUTPUT = 0, 19
COMMA_MODES = (SILENT, 3, 8, 17, NO_OUTPUT, 23, 28)
COMMUNITY_MODES = (*COMMA_MODES, 24)
HEARTBEAT_PATIENCE = 5.0  # s, with the ignition on
VERSIONS = {"2022": bytes([7, 2]), "2026": bytes.fromhex("e29d3ff676f2ab75")}


class Inline(Executor):
    """Runs each task at once, so that simulated time stays deterministic."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class UsbPanda:
    """Stands for usb1's context, device and handle at once. The car's side is `hear` and `sent`."""

    def __init__(
        self,
        clock: Callable[[], float],
        generation: Generation = "2022",
        modes: Iterable[int] = COMMUNITY_MODES,
    ) -> None:
        self.clock, self.generation, self.modes = clock, generation, tuple(modes)
        self.versions = VERSIONS[generation]
        self.product = 0xDDCC
        self.permits: Callable[[can.Message], bool] = lambda _: True
        self.sent: list[can.Message] = []  # what reached the car
        self.requests: list[tuple[int, int, int]] = []  # each request, value and index written
        self.read_limit = 256  # USB packets, after which a read times out
        self.plug_in()

    def bus(self, *, transmit: bool) -> PandaBus:
        """Return the real driver, plugged into this."""
        return PandaBus(transmit=transmit, clock=self.clock, context=self, executor=Inline())

    def plug_in(self) -> None:
        self.plugged = True
        self.claimed = self.controls_allowed = self.engaged = False
        self.power_save = self.heartbeat_lost = False
        self.mode, self.parameter, self.faults = SILENT, 0, 0
        self._heartbeat = self.clock()
        self._queue: deque[bytes] = deque(maxlen=4096)
        self._unread, self._unwritten = b"", b""
        self._packets_read = 0

    def unplug(self) -> None:
        self.plugged = False

    def hear(self, message: can.Message, *, returned: bool = False, rejected: bool = False) -> None:
        """Take a frame from the car."""
        self._keep_time()
        bus = channel2int(message.channel) or 0
        if self.power_save and bus != 0:
            return
        word = message.arbitration_id << 3 | message.is_extended_id << 2 | returned << 1 | rejected
        header = bytes([len2dlc(len(message.data)) << 4 | bus << 1])
        header += word.to_bytes(4, "little")
        if self.generation == "2026":
            header += bytes([_checksum(header + message.data)])
        self._queue.append(header + message.data)

    # The names below are usb1's.

    def getDeviceList(self, skip_on_error: bool = False) -> list["UsbPanda"]:  # noqa: N802
        return [self] if self.plugged else []

    def getVendorID(self) -> int:  # noqa: N802
        return 0xBBAA if self.generation == "2022" else 0x3801

    def getProductID(self) -> int:  # noqa: N802
        return self.product

    def open(self) -> "UsbPanda":
        return self

    def close(self) -> None:
        self.claimed = False

    def claimInterface(self, interface: int) -> None:  # noqa: N802
        if interface != 0:
            raise usb1.USBErrorNotFound
        if self.claimed:
            raise usb1.USBErrorBusy
        self.claimed = True

    def controlRead(  # noqa: N802
        self, request_type: int, request: int, value: int, index: int, length: int, timeout: int
    ) -> bytes:
        self._begin(timeout, request_type & 0x7F == 0x40)
        replies = {0xD2: self._health(), 0xD6: b"DEV-stand-in-DEBUG", 0xDD: self.versions}
        return replies[request][:length]

    def controlWrite(  # noqa: N802
        self, request_type: int, request: int, value: int, index: int, data: bytes, timeout: int
    ) -> int:
        self._begin(timeout, request_type == 0x40)
        self.requests.append((request, value, index))
        if request == 0xDC:
            self.mode, self.parameter = (value, index) if value in self.modes else (SILENT, 0)
            self.controls_allowed = False
        elif request == 0xF3:
            self._heartbeat, self.heartbeat_lost, self.engaged = self.clock(), False, value == 1
        elif request == 0xE7:
            self.power_save = value != 0
        elif request == 0xF1:
            if value == 0xFFFF:
                self._queue.clear()
        elif request == 0xC0 and self.generation == "2026":
            self._unread = self._unwritten = b""
        else:
            raise NotImplementedError(f"the stand-in has no request {request:#x}")
        return len(data)

    def bulkRead(self, endpoint: int, length: int, timeout: int) -> bytes:  # noqa: N802
        self._begin(timeout, endpoint & 0x7F == 1)
        transfer = b""
        for _ in range(self.read_limit):
            packet = self._next_packet()
            transfer += packet
            if len(packet) < 64 or len(transfer) >= length:
                return transfer
        late = usb1.USBErrorTimeout()
        late.received = transfer
        raise late

    def bulkWrite(self, endpoint: int, data: bytes, timeout: int) -> int:  # noqa: N802
        self._begin(timeout, endpoint == 3)
        if self.generation == "2026":
            self._unwritten += data
        else:
            packets = [data[at : at + 64] for at in range(0, len(data), 64)]
            self._unwritten = b"".join(p[1:] for n, p in enumerate(packets) if p[0] == n)
        head = 5 if self.generation == "2022" else 6
        while self._unwritten and (size := head + (self._unwritten[0] >> 4)) <= len(
            self._unwritten
        ):
            raw, self._unwritten = self._unwritten[:size], self._unwritten[size:]
            if self.generation == "2022" or _checksum(raw) == 0:
                self._transmit(raw, head)
        return len(data)

    def _begin(self, timeout: int, well_addressed: bool) -> None:
        if not self.plugged:
            raise usb1.USBErrorNoDevice
        if not (well_addressed and self.claimed):
            raise usb1.USBErrorPipe
        if timeout <= 0:
            raise ValueError("a transfer with no timeout could block for ever")
        self._keep_time()

    def _keep_time(self) -> None:
        if self.clock() - self._heartbeat >= HEARTBEAT_PATIENCE:
            self.heartbeat_lost |= self.mode not in (SILENT, NO_OUTPUT)
            self.mode = NO_OUTPUT if self.generation == "2022" else SILENT
            self.parameter, self.controls_allowed, self.power_save = 0, False, True

    def _transmit(self, raw: bytes, head: int) -> None:
        word = int.from_bytes(raw[1:5], "little")
        message = can.Message(
            timestamp=self.clock(),
            arbitration_id=word >> 3,
            is_extended_id=bool(word & 4),
            channel=raw[0] >> 1 & 7,
            data=raw[head:],
        )
        passes = self.mode not in (SILENT, NO_OUTPUT) and self.permits(message)
        if passes:
            self.sent.append(message)
        self.hear(message, returned=passes, rejected=not passes)

    def _next_packet(self) -> bytes:
        room = 63 if self.generation == "2022" else 64
        while self._queue and len(self._unread) < room:
            self._unread += self._queue.popleft()
        body, self._unread = self._unread[:room], self._unread[room:]
        if self.generation == "2026":
            return body
        number = self._packets_read % 256
        self._packets_read = self._packets_read + 1 if len(body) == room else 0
        return bytes([number]) + body if body else b""

    def _health(self) -> bytes:
        counts = (int(self.clock()), 12400, 350, 11, 12, 13, 14, self.faults)
        state = (self.mode, self.parameter, bool(self.faults), self.power_save, self.heartbeat_lost)
        if self.generation == "2022":
            flags = (1, 1, self.controls_allowed, 0, 1, 2)
            return struct.pack("<8I6BBH3BHIf", *counts, *flags, *state, 0, 15, 0.25)
        more = (0.25, 0, 0, 0, 1650, 1650, 0, 0)
        return struct.pack(
            "<8I4BBH3BHf2B3HBH", *counts, 1, 1, self.controls_allowed, 1, *state, 0, *more
        )


def _checksum(data: bytes) -> int:
    total = 0
    for byte in data:
        total ^= byte
    return total
