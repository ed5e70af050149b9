"""Play a story around an ego that the simulator moves."""

import math

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.opendrive.curves import wrapped
from beampilot_simulator.openscenario.actors import DT, Actor
from beampilot_simulator.openscenario.running import COMPLETE, Run, run_init
from beampilot_simulator.openscenario.stage import Stage
from beampilot_simulator.openscenario.story import Story

AFTERMATH = 5.0  # s that a story with no stop trigger goes on after its last action
BRAKING = 0.5  # m/s^2, from which brake lights show
SEARCH = 1000.0  # m along the road from the ego, in which a newly seen entity is looked for
NEARBY = 20.0  # m that an entity may have moved for its last station to lead to the next


class Player:
    """Every entity but the ego, and what the file wants of the ego."""

    def __init__(self, story: Story, ego: Body) -> None:
        self.finished = False
        self._story, self._ego = story, ego
        self._stage = stage = Stage(story.cast)
        self._init = run_init(story.init, stage)
        stage.ego.driving = True
        self._others = [actor for actor in stage.actors.values() if actor is not stage.ego]
        self._speeds = [actor.speed for actor in self._others]
        self._bodies = [
            Body(number, math.inf, 0.0, 0.0, 0.0, e.length, e.width, e.height, kind=e.kind)
            for number, e in enumerate((actor.entity for actor in self._others), start=1)
        ]
        self._actions: list[Run] = []
        self._root = Run(story.storyboard, stage, None, self._actions)
        self._root.stand_by()
        self._watched: list[Run] = []
        self._ends_at = math.inf
        self._decide()

    @property
    def names(self) -> list[str]:
        """The other entities' names, in the order of their ids."""
        return [actor.entity.name for actor in self._others]

    @property
    def engaged(self) -> bool:
        """Whether the file has handed the ego to its controller."""
        return self._stage.ego.engaged

    @property
    def ego_speed(self) -> float:
        """The speed that the file wants of the ego, negative in reverse."""
        return self._stage.ego.pace

    @property
    def ego_blinker(self) -> int:
        """1 for left, -1 for right, and 0 for neither or both."""
        indicators = self._stage.ego.indicators
        return indicators[1] - indicators[-1]

    def ego_path(self, distances: Floats) -> Floats:
        """Return where (n, 2) the file wants the ego's rear axle, at distances ahead of it.

        Negative distances are behind it, which is where it is going in reverse.
        """
        return self._stage.ego.path(distances)

    def step(self, now: float, blinker: int) -> None:
        """Move everything from `now` to one tick later, where the ego already is."""
        stage = self._stage
        stage.ego.move()
        stage.ego.observe(self._ego)
        for index, actor in enumerate(self._others):
            if actor.present:
                actor.move()
                actor.accel = (actor.speed - self._speeds[index]) / DT
                self._speeds[index] = actor.speed
        stage.now = now + DT
        self._decide()

    def within(self, reach: float = 300.0) -> list[Body]:
        x, y = self._ego.x, self._ego.y
        near = []
        for actor, body in zip(self._others, self._bodies, strict=True):
            if actor.present and math.dist(middle := actor.middle(), (x, y)) <= reach:
                if middle != (body.x, body.y):
                    self._place(body, actor, *middle)
                body.yaw, body.speed = wrapped(actor.yaw), actor.speed
                if body.kind == VehicleBox.PEDESTRIAN and actor.speed:  # a box moves as it faces
                    body.yaw, body.speed = wrapped(actor.course()), abs(actor.speed)
                body.braking = actor.accel * math.copysign(1.0, actor.speed) < -BRAKING
                near.append(body)
        return near

    def _decide(self) -> None:
        """Test the triggers, and let the actions set what everything does in the coming tick."""
        stage = self._stage
        if stage.replan:
            self._replan()
        for run in self._watched:
            run.poll()
        if self._init:
            for task in self._init:
                if task.running:
                    task.step()
            self._init = [task for task in self._init if task.running]
            stage.replan |= not self._init
        for run in self._actions[:]:
            run.step()
        self.finished = self._root.state == COMPLETE or stage.now >= self._ends_at

    def _replan(self) -> None:
        self._stage.replan, root = False, self._root
        self._watched = root.watched()
        if not root.part.stop and root.spent and not self._init:
            self._ends_at = min(self._ends_at, self._stage.now + AFTERMATH)

    def _place(self, body: Body, actor: Actor, x: float, y: float) -> None:
        road = self._story.road()
        if math.hypot(x - body.x, y - body.y) > NEARBY:
            # A closed track passes the same spot each lap, so the nearer lap wins a tie.
            first, last = road.stations.searchsorted(
                self._ego.station + np.array([-SEARCH, SEARCH])
            )
            window = slice(min(first, len(road.stations) - 1), max(last, 1))
            stations = road.stations[window]
            away = np.hypot(road.x[window] - x, road.y[window] - y)
            body.station = float(
                stations[(away + 0.01 * abs(stations - self._ego.station)).argmin()]
            )
        body.x, body.y, body.z = x, y, actor.z
        body.station, body.offset = road.locate(x, y, body.station)
        if actor.network and not actor.network.level:
            bank, grade = actor.lane.slopes(actor.yaw)
            body.z += actor.entity.centre[0] * math.tan(grade)
            body.pitch, body.roll = -grade, -bank
