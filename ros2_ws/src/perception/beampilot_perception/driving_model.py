"""Run a driving model that has one of the known interfaces."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Mount
from beampilot_core.errors import InputError
from beampilot_core.warp import VIEWS_SHAPE
from beampilot_perception.feeder import LANE_CHANGES, LATENCY, Feeder, Moment
from beampilot_perception.heads import KNOWN_SIZES, Head, check_heads, decode, decode_driving
from beampilot_perception.interfaces import OWN, Interface, identify
from beampilot_perception.model_files import SHIPPED_MODEL, parts_of
from beampilot_perception.sessions import Session, open_session
from beampilot_perception.slices import read_slices

NEXT_FRAME = Moment()
CHANGE_OVER = 0.02  # the chance of a lane change below which the model has finished one
# The chances of braking at 5 and at 3 m/s^2 that the last frames must exceed, as in openpilot.
WARNING_CHANCES = np.array([[0.05, 0.05, 0.15, 0.15, 0.15], [-1.0, -1.0, -1.0, 0.7, 0.7]]).T


class Stage(NamedTuple):
    path: Path
    session: Session
    slices: dict[str, slice]


class DrivingModel:
    """One camera's stream of views in, decoded outputs out. `threads` is chosen if it is 0."""

    def __init__(self, path: Path = SHIPPED_MODEL, threads: int = 0, gpu: bool = True) -> None:
        if path == SHIPPED_MODEL:  # it needs no more, and a GPU would change a seed's drive
            threads, gpu = threads or 1, False
        try:
            self.stages = [_open(part, threads, gpu) for part in parts_of(path)]
            self.interface = identify([stage.session.inputs for stage in self.stages])
            _check_outputs(self.interface, self.stages)
            self.feeder = Feeder(self.interface)
            # A graph that cannot run is refused now, and a GPU gets its slow first run over with.
            self._infer(np.zeros(VIEWS_SHAPE, np.uint8), Mount.height, NEXT_FRAME)
        except Exception as error:  # the runtimes' errors share no narrower base
            reason = " ".join(str(error).split())
            raise InputError(f"cannot use the model {path}: {reason}") from error
        self.path, self.provider = path, self.stages[0].session.provider
        self.feeder.reset()
        self._changing_lane = False
        self._braking = deque([(0.0, 0.0)] * len(WARNING_CHANCES), len(WARNING_CHANCES))

    @property
    def description(self) -> str:
        return f"{self.path.name} (interface {self.interface.name}) runs on {self.provider}"

    @property
    def reads_whole_views(self) -> bool:
        return self.interface is not OWN

    def run(
        self, views: Pixels, camera_height: float, moment: Moment = NEXT_FRAME
    ) -> msgs.ModelOutput:
        heads = self._infer(views, camera_height, moment)
        output = decode(heads, camera_height)
        output.timed = self.feeder.timed
        if self.interface.plans_speed:
            decode_driving(heads, output, moment.speed, moment.steer_lag + LATENCY)
            output.changing_lane = self._is_changing_lane(output, moment)
            output.brake_warning = self._warns(output)
            if not all(np.isfinite(head).all() for head in heads.values()):
                self.feeder.reset()  # or one overflow would be fed back for ever
        return output

    def run_still(self, views: Pixels, camera_height: float) -> msgs.ModelOutput:
        """Read a lone picture, as from a car that has stood there for as long as a pair takes."""
        for _ in range(self.interface.spacing):
            self.run(views, camera_height)
        return self.run(views, camera_height)

    def _infer(self, views: Pixels, camera_height: float, moment: Moment) -> dict[str, Head]:
        self.feeder.take(views, moment, camera_height)
        heads: dict[str, Head] = {}
        read = KNOWN_SIZES.keys() - self.interface.unread
        for number, (_, session, slices) in enumerate(self.stages):
            results = session.run(self.feeder.inputs(number))
            values = results["outputs"][0].astype(np.float32, copy=False)
            heads |= {name: values[part] for name, part in slices.items() if name in read}
            self.feeder.note(results | heads)
        return heads

    def _is_changing_lane(self, output: msgs.ModelOutput, moment: Moment) -> bool:
        """A change lasts until the model has finished too, even one that we have called off."""
        state = output.desire_state
        chance = state[list(LANE_CHANGES.values())].sum() if len(state) else 0.0
        unfinished = self._changing_lane and chance >= CHANGE_OVER
        self._changing_lane = bool(moment.lane_change or unfinished)
        return self._changing_lane

    def _warns(self, output: msgs.ModelOutput) -> bool:
        if len(output.hard_braking):
            self._braking.append((output.hard_braking[0], output.firm_braking[0]))
        return bool((np.array(self._braking) > WARNING_CHANCES).all())


def _open(path: Path, threads: int, gpu: bool) -> Stage:
    session = open_session(path, threads, gpu)
    return Stage(path, session, read_slices(session))


def _check_outputs(interface: Interface, stages: list[Stage]) -> None:
    """Raise a ValueError unless the model gives all that is decoded, and all that is fed back."""
    slices = {name: part for stage in stages for name, part in stage.slices.items()}
    check_heads(slices, [feed.signal for feed in interface.feeds if feed.signal in KNOWN_SIZES])
    for feed in interface.feeds:
        port = stages[-1].session.outputs.get(feed.signal)
        if feed.queue_axis is not None and (port is None or tuple(port.shape) != feed.shape):
            raise ValueError(f"it needs an output {feed.signal} of {list(feed.shape)}")
