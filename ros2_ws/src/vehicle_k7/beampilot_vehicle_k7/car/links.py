"""The ways to reach the car's three buses, all through python-can."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import can
from can.io.generic import MessageReader
from can.util import channel2int

from beampilot_core.errors import InputError
from beampilot_vehicle_k7.car.dbc import BUSES, Frame
from beampilot_vehicle_k7.panda.bus import PandaBus

MAX_FRAMES = 2000  # of one bus in a tick; half a second's worth, so a flood cannot hold it up
REJECTION_MEMORY = 0.2  # s, long enough for the supervisor to see it


class Link(ABC):
    """Only receives. A link that can send says so by being a `Transmitter`."""

    problem = ""  # why it is not ready, for the driver

    @abstractmethod
    def receive(self, now: float, engaged: bool) -> list[Frame]:
        """Return the frames since the last tick."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the buses."""

    def details(self) -> dict[str, object]:
        return {}


class Transmitter(Link):
    refusal = ""  # why the far end would not let torque through

    @abstractmethod
    def send(self, frames: Sequence[Frame]) -> None:
        """Send now or never: raise `can.CanError` if they cannot go."""


class PandaLink(Transmitter):
    def __init__(self, bus: PandaBus) -> None:
        self._bus = bus
        self._rejected, self._rejected_at = 0, -math.inf

    def receive(self, now: float, engaged: bool) -> list[Frame]:
        self._bus.poll(engaged)
        frames = _frames(drain(self._bus))
        status = self._bus.status
        if status.rejected > self._rejected:
            self._rejected, self._rejected_at = status.rejected, now
        self.problem, self.refusal = status.reason, ""
        if not status.controls_allowed:
            self.refusal = "the Panda does not allow steering"
        elif abs(now - self._rejected_at) < REJECTION_MEMORY:
            self.refusal = "the Panda has blocked one of our frames"
        return frames

    def send(self, frames: Sequence[Frame]) -> None:
        self._bus.send_all(map(to_message, frames))

    def close(self) -> None:
        self._bus.shutdown()

    def details(self) -> dict[str, object]:
        status = self._bus.status
        return {
            "firmware": status.firmware,
            "voltage": f"{status.voltage:.1f} V",
            "rejected frames": status.rejected,
        }


class ChannelLink(Link):
    """A python-can channel for each bus."""

    def __init__(self, interface: str, channels: str) -> None:
        names = channels.replace(",", " ").split()
        if len(names) != len(BUSES):
            raise InputError(f"panda_can.channel must name buses 0, 1 and 2, not {channels!r}")
        self._buses: list[can.BusABC] = []
        with ExitStack() as opened:
            for name in names:
                try:
                    bus = can.Bus(name, interface, ignore_config=True)
                except (OSError, can.CanError) as error:
                    raise InputError(f"cannot open {interface} channel {name}: {error}") from error
                self._buses.append(opened.enter_context(bus))
            self._opened = opened.pop_all()

    def receive(self, now: float, engaged: bool) -> list[Frame]:
        frames, self.problem = [], ""
        for number, bus in enumerate(self._buses):
            try:
                frames += _frames(drain(bus), number)
            except can.CanError as error:
                self.problem = f"bus {number} failed: {error}"
        return frames

    def close(self) -> None:
        self._opened.close()


class VirtualLink(ChannelLink, Transmitter):
    """python-can's virtual buses, which never leave the process."""

    def __init__(self, channels: str) -> None:
        super().__init__("virtual", channels)

    def send(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            self._buses[frame.bus].send(to_message(frame))


class LogLink(Link):
    """Plays a log with its first frame at `start`. A channel's name ends in its bus number."""

    def __init__(self, path: Path, start: float) -> None:
        self._path = path
        if not path.is_file():
            raise InputError(f"cannot read the CAN log {path}: there is no such file")
        self._messages = self._read()
        self._next = next(self._messages, None)
        if self._next is None:
            raise InputError(self.problem or f"the CAN log {path} holds no frames")
        self._lead = self._next.timestamp - start

    def _read(self) -> Generator[can.Message, None, None]:
        try:
            with _open_log(self._path) as reader:
                yield from reader
        except Exception as error:  # each of python-can's readers fails in its own ways
            self.problem = f"cannot read the CAN log {self._path}: {error}"

    def receive(self, now: float, engaged: bool) -> list[Frame]:
        due: list[can.Message] = []
        # Half a millisecond early, because a log's times are rounded.
        until = now + self._lead + 0.0005
        while self._next is not None and self._next.timestamp <= until and len(due) < MAX_FRAMES:
            due.append(self._next)
            self._next = next(self._messages, None)
        if self._next is None and not due:
            self.problem = self.problem or "the CAN log has ended"
        # Our own frames would pass for the driver's buttons.
        return _frames(message for message in due if message.is_rx)

    def close(self) -> None:
        self._messages.close()


def _open_log(path: Path) -> MessageReader:
    kind = can.io.MESSAGE_READERS.get(path.suffix.lower())
    if kind in (can.CanutilsLogReader, can.ASCReader, can.CSVReader, can.TRCReader):
        return kind(path.open(encoding="utf-8-sig", errors="replace"))
    return can.LogReader(path)


def drain(bus: can.BusABC) -> Iterator[can.Message]:
    for _ in range(MAX_FRAMES):
        if (message := bus.recv(0)) is None:
            return
        yield message


def to_message(frame: Frame) -> can.Message:
    return can.Message(
        arbitration_id=frame.address, is_extended_id=False, channel=frame.bus, data=frame.data
    )


def _frames(messages: Iterable[can.Message], bus: int | None = None) -> list[Frame]:
    """Keep the kind of frame that the car sends: classic data frames with 11-bit addresses."""
    return [
        Frame(_bus_of(message) if bus is None else bus, message.arbitration_id, bytes(message.data))
        for message in messages
        if not (message.is_extended_id or message.is_error_frame or message.is_remote_frame)
        and not message.is_fd
    ]


def _bus_of(message: can.Message) -> int:
    return (channel2int(message.channel) or 0) % 10
