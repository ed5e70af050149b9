"""The inputs of every driving model that beampilot can run, as data."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from beampilot_core.warp import CLOSE_VIEW
from beampilot_perception.sessions import Port

IMAGE_QUEUE = "next_state_img_q"
PICTURES = ("road", "wide", "views", "close", IMAGE_QUEUE)  # the signals that may be fed as bytes


class Feed(NamedTuple):
    """What goes into one input: a signal's values at some ages, stacked oldest first.

    A signal is one of `Feeder`'s own, or any head or output of the model, which is then fed back.
    Any other stays at zero.
    """

    shape: tuple[int, ...]
    signal: str
    ages: Sequence[int] = (0,)  # in frames before this one
    group: int = 1  # so many ages make one row, by their maximum
    queue_axis: int | None = None  # if the signal is a history that the model keeps itself
    pulses: bool = False  # whether a missed frame counts as zeros, and not as the one before it

    @property
    def width(self) -> int:
        """How many of the signal's values are taken at each age. Of a head, that is its means."""
        return math.prod(self.shape) * self.group // len(self.ages)


class Interface(NamedTuple):
    name: str
    origin: str
    stages: tuple[Mapping[str, Feed], ...]  # the inputs of each file, in the order that they run
    spacing: int  # frames between the two pictures that the model compares
    plans_speed: bool = True  # if not, its plan is a line with no meaning in time
    unread: tuple[str, ...] = ()  # heads that it has, but that its openpilot does not drive by

    @property
    def feeds(self) -> list[Feed]:
        return [feed for stage in self.stages for feed in stage.values()]


_PAIR = (1, 12, 128, 256)
_VIEWS = {"img": Feed(_PAIR, "road", (4, 0)), "big_img": Feed(_PAIR, "wide", (4, 0))}
_TRAFFIC = {"traffic_convention": Feed((1, 2), "traffic")}
_ACTION = {"action_t": Feed((1, 2), "look_ahead")}
_LAST_100 = range(99, -1, -1)
_DESIRES = {"desire_pulse": Feed((1, 25, 8), "pulse", _LAST_100, group=4, pulses=True)}

_A = {
    "new_img": Feed((2, 6, 128, 256), "views"),
    "desire": Feed((8,), "pulse", pulses=True),
    **_TRAFFIC,
    **_ACTION,
    "state_img_q": Feed((2, 5, 6, 128, 256), IMAGE_QUEUE, (1,), queue_axis=1),
    "state_desire_q": Feed((100, 1, 8), "next_state_desire_q", (1,), queue_axis=0, pulses=True),
    "state_feat_q": Feed((96, 1, 512), "next_state_feat_q", (1,), queue_axis=0),
}
_B = {
    **_VIEWS,
    **_DESIRES,
    **_TRAFFIC,
    **_ACTION,
    "features_buffer": Feed((1, 24, 512), "hidden_state", range(96, 0, -4)),
}
_C_POLICY = {
    **_DESIRES,
    **_TRAFFIC,
    "features_buffer": Feed((1, 25, 512), "hidden_state", range(96, -1, -4)),
}
_D = {
    "input_imgs": Feed(_PAIR, "road", (1, 0)),
    "big_input_imgs": Feed(_PAIR, "wide", (1, 0)),
    "desire": Feed((1, 100, 8), "pulse", _LAST_100, pulses=True),
    **_TRAFFIC,
    "lateral_control_params": Feed((1, 2), "steering"),
    "prev_desired_curv": Feed((1, 100, 1), "desired_curvature", range(100, 0, -1)),
    "features_buffer": Feed((1, 99, 512), "hidden_state", range(99, 0, -1)),
}
_E = _A | {
    "state_desire_q": _A["state_desire_q"]._replace(shape=(132, 1, 8)),
    "state_feat_q": _A["state_feat_q"]._replace(shape=(128, 1, 512)),
}
_F_POLICY = {
    "desire": _DESIRES["desire_pulse"],
    **_TRAFFIC,
    "lateral_control_params": Feed((1, 2), "smoothed_steering"),
    "prev_desired_curv": Feed((1, 25, 1), "no_curvature"),
    "features_buffer": _C_POLICY["features_buffer"],
}
_G = _D | {
    "nav_features": Feed((1, 256), "no_map"),
    "nav_instructions": Feed((1, 150), "no_route"),
}
_OWN = {
    "img": Feed((1, 6, 128, 256), "road"),
    "big_img": Feed((1, 6, 128, 256), "wide"),
    "close_img": Feed((1, 1, CLOSE_VIEW.height, CLOSE_VIEW.width), "close"),
    "camera_height": Feed((1,), "height"),
}

OWN = Interface("own", "beampilot", (_OWN,), spacing=0, plans_speed=False)
INTERFACES = (
    OWN,
    Interface("A", "openpilot 0.11.2", (_A,), spacing=4),
    Interface("B", "openpilot, between 0.11.1 and 0.11.2", (_B,), spacing=4),
    Interface("C", "openpilot 0.11.1", (_VIEWS, _C_POLICY), spacing=4),
    Interface("D", "openpilot 0.9.7", (_D,), spacing=1),
    Interface("E", "openpilot, November 2026", (_E,), spacing=4),
    Interface("F", "openpilot 0.10.0", (_VIEWS, _F_POLICY), 4, unread=("desired_curvature",)),
    Interface("G", "openpilot 0.9.6", (_G,), spacing=1),
)


def identify(stages: Sequence[Mapping[str, Port]]) -> Interface:
    """Return the interface with these inputs, or say how they differ from the nearest."""

    def faults_of(interface: Interface) -> list[str]:
        pairs = zip(interface.stages, stages, strict=True)
        return [fault for feeds, ports in pairs for fault in _faults(feeds, ports)]

    if [ports.keys() for ports in stages] == [_VIEWS.keys()]:
        raise ValueError(
            "it is half of a pair, which must be named driving_vision and driving_policy"
        )
    alike = (each for each in INTERFACES if len(each.stages) == len(stages))
    nearest = min(alike, key=lambda each: len(faults_of(each)))
    if faults := faults_of(nearest):
        raise ValueError(
            f"its inputs fit no known interface. The nearest is {nearest.name}"
            f" ({nearest.origin}), but {'; '.join(faults)}"
        )
    return nearest


def _faults(feeds: Mapping[str, Feed], ports: Mapping[str, Port]) -> list[str]:
    faults = [f"{name} is unknown" for name in ports if name not in feeds]
    for name, feed in feeds.items():
        # Files differ in precision, and users convert them, so any floats will do.
        dtypes = ("float16", "float32", *(("uint8",) if feed.signal in PICTURES else ()))
        if (port := ports.get(name)) is None:
            faults.append(f"{name} is missing")
        elif tuple(port.shape) != feed.shape:
            faults.append(f"{name} is {port.shape} instead of {list(feed.shape)}")
        elif port.dtype not in dtypes:
            faults.append(f"{name} is {port.dtype} instead of {' or '.join(dtypes)}")
    return faults
