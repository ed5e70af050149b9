"""The scenario keys that script another road user."""

from dataclasses import dataclass

from beampilot_core.settings import setting
from beampilot_simulator.road_users import SIZES, KindName, kind_named
from beampilot_simulator.trip import Place

DAY = 86_400.0  # s
MAX_ROAD_LENGTH = 500e3  # m
SIZE = "Instead of its kind's."


@dataclass(frozen=True)
class Action:
    at: float = setting(unit="s", low=0.0, high=DAY, doc="When it begins.")
    speed: float | None = setting(
        None, unit="m/s", low=0.0, high=100.0, doc="Change to this speed."
    )
    accel: float = setting(2.0, unit="m/s^2", low=0.01, high=100.0, doc="At this rate, up or down.")
    lane: int | None = setting(None, low=0, high=15, doc="Or change to this lane.")
    over: float = setting(4.0, unit="s", low=0.1, high=600.0, doc="In this time.")


@dataclass(frozen=True)
class Actor:
    gap: float = setting(
        unit="m", low=-MAX_ROAD_LENGTH, high=MAX_ROAD_LENGTH,
        doc="Along the road, from our front bumper to whichever part of it is furthest back.",
    )  # fmt: skip
    lane: int = setting(0, low=0, high=15, doc="In an oncoming lane it drives toward us.")
    offset: float = setting(0.0, unit="m", low=-200.0, high=200.0, doc="Left of its lane's centre.")
    speed: float = setting(0.0, unit="m/s", low=0.0, high=100.0, doc="At the start.")
    actions: tuple[Action, ...] = setting((), low=0, high=1000, doc="A script, followed blindly.")
    kind: KindName = setting("car", doc="What it is.")
    length: float | None = setting(None, unit="m", low=0.05, high=60.0, doc=SIZE)
    width: float | None = setting(None, unit="m", low=0.05, high=30.0, doc=SIZE)
    height: float | None = setting(None, unit="m", low=0.05, high=10.0, doc=SIZE)
    heading_deg: float | None = setting(
        None, low=-360.0, high=360.0,
        doc="It faces and moves this far left of its lane's direction, in a straight line.",
    )  # fmt: skip
    path: tuple[Place, ...] = setting(
        (), low=0, high=1000,
        doc="Or it goes through these points, and stops at the last. Each is [metres along the"
        " road from its start, metres left of its lane's centre].",
    )  # fmt: skip
    start_within: float | None = setting(
        None, unit="m", low=-MAX_ROAD_LENGTH, high=MAX_ROAD_LENGTH,
        doc="It stands until our bumper is this near along the road.",
    )  # fmt: skip

    @property
    def size(self) -> tuple[float, float, float]:
        length, width, height = SIZES[kind_named(self.kind)]
        if self.kind == "pedestrian" and self.height:  # a child is slighter too
            length, width = length * self.height / height, width * self.height / height
        return self.length or length, self.width or width, self.height or height
