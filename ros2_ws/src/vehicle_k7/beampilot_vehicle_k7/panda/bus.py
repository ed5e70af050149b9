"""The Panda's three CAN buses as one python-can bus. A message's `channel` is its bus number."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

import can
import usb1

from beampilot_vehicle_k7.panda.firmware import Mode, PandaHealth
from beampilot_vehicle_k7.panda.link import BUSES, Link, LinkError
from beampilot_vehicle_k7.panda.streams import Frame, StreamError

HEALTH_PERIOD = 0.1  # s between health requests, each followed by a heartbeat
HEALTH_TIMEOUT = 0.5  # s
RETRY_PERIOD = 1.0  # s
MAX_BACKLOG = 0.1  # s; frames carry no time, so any that waited longer would pass for fresh
_IDLE = 0.002  # s between reads, for a caller that waits
_FAILURES = (usb1.USBError, LinkError, StreamError)


@dataclass(frozen=True)
class PandaStatus:
    reason: str = ""  # why it is not ready, for the driver
    controls_allowed: bool = False  # by its safety mode; never without `transmit`
    firmware: str = ""
    voltage: float = 0.0  # V
    rejected: int = 0  # how many of our frames the safety mode has blocked

    @property
    def ready(self) -> bool:
        """Whether it is connected, healthy and in the safety mode that we asked for."""
        return not self.reason


class PandaBus(can.BusABC):
    """Call `poll` every tick. Without `transmit`, neither this nor the Panda will send a frame.

    Connecting and disconnecting block, so they run on `executor`, one at a time.
    """

    def __init__(
        self,
        *,
        transmit: bool,
        clock: Callable[[], float] = time.monotonic,
        context: usb1.USBContext | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.channel_info = "Panda"
        self._transmit = transmit
        self._wanted = Mode.HYUNDAI_COMMUNITY if transmit else Mode.NO_OUTPUT
        self._clock = clock
        self._context = context or usb1.USBContext()
        self._executor = executor or ThreadPoolExecutor(1, "panda")
        self._link: Link | None = None
        self._connecting: Future[Link] | None = None
        self._health: PandaHealth | None = None
        self._trouble = "connecting to the Panda"
        self._tried = self._asked = self._answered = self._read = -math.inf
        self._received: deque[can.Message] = deque()
        self._drained = False
        self._rejected = 0
        super().__init__(channel="panda")

    @property
    def status(self) -> PandaStatus:
        link, health = self._link, self._health
        if link is None or health is None:
            return PandaStatus(self._trouble, rejected=self._rejected)
        reason = ""
        if self._clock() - self._answered > HEALTH_TIMEOUT:
            reason = "the Panda does not answer"
        elif link.mode != self._wanted:
            reason = "the Panda's firmware lacks the K7's safety mode, 24 (hyundaiCommunity)"
        elif health.faults:
            reason = f"the Panda reports faults {health.faults:#x}"
        allowed = self._transmit and health.controls_allowed and not reason
        return PandaStatus(reason, allowed, link.version, health.millivolts / 1000, self._rejected)

    def poll(self, engaged: bool) -> None:
        """Keep the connection, its heartbeat and `status` up."""
        now = self._clock()
        if self._link is None:
            self._connect(now)
        if self._link and now - self._asked >= HEALTH_PERIOD:
            self._asked = now
            try:
                self._check(self._link, now, engaged)
            except _FAILURES as error:
                self._disconnect(error)

    def send(self, msg: can.Message, timeout: float | None = None) -> None:
        self.send_all([msg])

    def send_all(self, messages: Iterable[can.Message]) -> None:
        """Send in one transfer, or raise `can.CanOperationError`. Nothing waits to go later."""
        if not self._transmit:
            raise can.CanOperationError("transmit is off")
        frames = [_frame(message) for message in messages]
        if not (self._link and self.status.ready):
            raise can.CanOperationError(self.status.reason)
        try:
            self._link.write(frames)
        except usb1.USBError as error:  # even after a timeout: half a frame may have gone
            self._disconnect(error)
            raise can.CanOperationError(self._trouble) from error

    def shutdown(self) -> None:
        if self._is_shutdown:
            return
        super().shutdown()
        if self._connecting and not self._connecting.exception():
            self._link = self._connecting.result()
        self._disconnect(LinkError("the bus is shut down"))
        self._connecting, self._tried = None, math.inf
        self._executor.shutdown()
        self._context.close()

    def _recv_internal(self, timeout: float | None) -> tuple[can.Message | None, bool]:
        # One empty answer follows each read, so that a loop which drains a busy bus ends.
        if not self._received and not self._drained and self._link:
            try:
                self._receive(self._link)
            except _FAILURES as error:
                self._disconnect(error)
        self._drained = bool(self._received)
        if self._received:
            return self._received.popleft(), False
        if timeout != 0:
            time.sleep(_IDLE)
        return None, False

    def _receive(self, link: Link) -> None:
        now = self._clock()
        if now - self._read > MAX_BACKLOG:
            link.drop_backlog()
        self._read = now
        for frame in link.read():
            self._rejected += frame.rejected
            if not (frame.returned or frame.rejected):
                self._received.append(_message(frame, now))

    def _connect(self, now: float) -> None:
        if self._connecting is None and now - self._tried >= RETRY_PERIOD:
            self._tried = now
            self._connecting = self._executor.submit(self._open)
        if self._connecting and self._connecting.done():
            attempt, self._connecting = self._connecting, None
            try:
                self._link = attempt.result()
                self._asked, self._answered, self._read = -math.inf, now, now
            except (*_FAILURES, OSError) as error:
                self._trouble = _explain(error)

    def _open(self) -> Link:
        return Link(self._context, self._wanted)

    def _check(self, link: Link, now: float, engaged: bool) -> None:
        with contextlib.suppress(usb1.USBErrorTimeout):  # one slow answer is no reason to let go
            health = link.health()  # first, because a heartbeat clears `heartbeat_lost`
            if health.heartbeat_lost or health.power_save:
                raise LinkError("the Panda lost our heartbeat")
            if (health.mode, health.parameter) != (link.mode, 0):
                raise LinkError(f"the Panda changed to safety mode {health.mode}")
            link.heartbeat(engaged and self._transmit)
            self._health, self._answered = health, now
        if now - self._answered > HEALTH_TIMEOUT:
            raise LinkError("the Panda does not answer")

    def _disconnect(self, error: Exception) -> None:
        if self._link:
            self._executor.submit(self._link.close)
        self._link = self._health = None
        self._trouble = _explain(error)
        self._received.clear()


def _explain(error: Exception) -> str:
    if isinstance(error, LinkError):
        return str(error)
    known: dict[type, str] = {
        usb1.USBErrorNoDevice: "the Panda was unplugged",
        usb1.USBErrorAccess: "no permission to open the Panda; install its udev rule",
        usb1.USBErrorBusy: "another program is using the Panda",
    }
    return known.get(type(error), f"the Panda's USB link failed: {error}")


def _frame(message: can.Message) -> Frame:
    bits = 29 if message.is_extended_id else 11
    plain = not (message.is_fd or message.is_remote_frame or message.is_error_frame)
    if not isinstance(message.channel, int) or message.channel not in BUSES:
        raise can.CanOperationError(f"channel must be bus 0, 1 or 2, not {message.channel!r}")
    if not (plain and len(message.data) <= 8 and 0 <= message.arbitration_id < 1 << bits):
        raise can.CanOperationError(f"not a classic CAN data frame: {message}")
    data = bytes(message.data)
    return Frame(message.channel, message.arbitration_id, data, message.is_extended_id)


def _message(frame: Frame, now: float) -> can.Message:
    return can.Message(
        timestamp=now,
        arbitration_id=frame.address,
        is_extended_id=frame.extended,
        channel=frame.bus,
        data=frame.data,
    )
