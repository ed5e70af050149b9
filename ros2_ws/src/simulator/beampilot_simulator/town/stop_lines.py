"""Count the red lights and stop signs that a car runs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.town.locator import HEADING_WEIGHT, LEVEL, Locator
from beampilot_simulator.town.network import Lane, Link, Network

STOP_ZONE, STOPPED = 6.0, 0.1  # m before the line, and m/s, that make a stop at a sign
SIDEWAYS = 4.0  # m beside the outer lanes, so that driving round a line does not avoid it
TAKEN = 4.0  # m within which the car must pass a link's end, to have taken that link
_REACH = 30.0  # m


@dataclass(eq=False)
class Crossing:
    """The bumper has crossed a line. Which light counts depends on where the car goes next."""

    actions: dict[Link, int]
    stopped: bool
    misses: dict[Link, float]  # how near the car has come to each link's end
    to_go: float  # m until it is past all of them

    def verdict(self) -> int:
        taken = min(self.misses, key=self.misses.__getitem__)
        actions = set(self.actions.values())
        if self.misses[taken] < TAKEN:
            actions = {self.actions[taken]}
        if actions == {TrafficSignal.STOP_SIGN} and self.stopped:
            return TrafficSignal.GO
        return actions.pop() if len(actions) == 1 else TrafficSignal.GO


class StopLines:
    def __init__(self, network: Network, locator: Locator, action: Callable[[Link], int]) -> None:
        self._network, self._locator, self._action = network, locator, action
        governed = (
            link for link in network.links if link.light or link.sign == TrafficSignal.STOP_SIGN
        )
        self._streets = list(dict.fromkeys(link.source.street for link in governed))
        ends = [network.streets[street].lanes[0].line.points[-1, :2] for street in self._streets]
        self._ends = np.reshape(ends, (-1, 2))
        self._looked_from = (math.inf, math.inf)
        self._near: dict[str, list[tuple[Lane, Body]]] = {}
        self._before: dict[str, bool] = {}  # whether the car has stopped, at each line ahead
        self._open: list[Crossing] = []
        self._settled: list[int] = []
        self._bumper = (math.nan, math.nan)

    def count(self, action: int) -> int:
        """Return how often the car has gone against a red light, or a stop sign."""
        return [*self._settled, *(crossing.verdict() for crossing in self._open)].count(action)

    def add(self, ego: Body) -> None:
        half = ego.length / 2
        bumper = ego.x + half * math.cos(ego.yaw), ego.y + half * math.sin(ego.yaw)
        if math.dist(bumper, self._looked_from) > _REACH / 3:
            self._look(bumper)
        for street, lines in self._near.items():
            places = ((line.relative(*bumper), lane, line) for lane, line in lines)
            (past, aside), lane, line = min(places, key=lambda place: abs(place[0][1]))
            facing = math.cos(ego.yaw - line.yaw) > 0.5 and abs(ego.z - line.z) < LEVEL
            stopped = self._before.pop(street, None)
            if facing and abs(aside) < lane.width / 2 + SIDEWAYS and past > -STOP_ZONE:
                if past <= 0:
                    self._before[street] = bool(stopped) or abs(ego.speed) < STOPPED
                elif stopped is not None and not self._in_another_street(
                    street, bumper, aside, ego
                ):
                    self._cross(lane, stopped)
        for crossing in list(self._open):
            self._follow(crossing, bumper, ego.yaw)
        self._bumper = bumper

    def _look(self, at: tuple[float, float]) -> None:
        self._looked_from = at
        near = np.flatnonzero(np.hypot(*(self._ends - at).T) < _REACH + 10.0)
        self._near = {
            street.id: [
                (lane, Body(0, *lane.line.pose(lane.line.length), 0.0, lane.width, 0.0))
                for lane in street.lanes
            ]
            for street in (self._network.streets[self._streets[index]] for index in near)
        }

    def _in_another_street(
        self, street: str, bumper: tuple[float, float], aside: float, ego: Body
    ) -> bool:
        """Return whether the car is beside a line because it is on a slip road that passes it."""
        if abs(aside) < self._network.streets[street].lanes[0].width / 2:
            return False
        match = self._locator.match((*bumper, ego.z), ego.yaw)
        lane = match.track.source if isinstance(match.track, Link) else match.track
        return lane.street != street and match.miss < abs(aside)

    def _cross(self, lane: Lane, stopped: bool) -> None:
        # Where several lanes lead to one street, the light of the nearest counts.
        links = sorted(
            self._network.leaving(lane.street),
            key=lambda link: -abs(link.source.index - lane.index),
        )
        links = list({link.target.street: link for link in links}.values())
        actions = {link: self._action(link) for link in links}
        to_go = max(link.line.length for link in links) + 2 * TAKEN
        self._open.append(Crossing(actions, stopped, dict.fromkeys(links, math.inf), to_go))

    def _follow(self, crossing: Crossing, bumper: tuple[float, float], yaw: float) -> None:
        if not (step := math.dist(bumper, self._bumper)):
            return
        for link, miss in crossing.misses.items():
            for lane in self._network.streets[link.target.street].lanes:
                turn = abs(math.remainder(yaw - lane.line.headings[0], math.tau))
                miss = min(miss, math.dist(bumper, lane.line.points[0, :2]) + HEADING_WEIGHT * turn)
            crossing.misses[link] = miss
        crossing.to_go -= step
        if crossing.to_go < 0:
            self._open.remove(crossing)
            self._settled.append(crossing.verdict())
