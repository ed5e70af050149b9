"""The `panda_can` node of a rehearsal."""

from beampilot_core.daemon import TICK, every
from beampilot_core.errors import InputError
from beampilot_core.topics import M, Topic
from beampilot_vehicle_k7.car.panda_can import PandaCan, PandaCanSettings


class RecordedCan(PandaCan):
    """`panda_can` with its watchdogs on the recording's time, which a slow computer holds up.

    It only plays a log, so nothing depends on their keeping the time of the wall.
    """

    def __init__(self, settings: PandaCanSettings) -> None:
        if settings.interface != "log":
            raise InputError(f"a rehearsal plays a log, and cannot open {settings.interface}")
        super().__init__(settings)
        self._now = 0.0
        self.steady = lambda: self._now

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        self._now = now
        super().receive(now, topic, message, finite)

    @every(TICK)
    def tick(self, now: float) -> None:
        self._now = now
        super().tick(now)
