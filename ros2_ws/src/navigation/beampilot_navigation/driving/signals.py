"""Traffic lights and signs."""

import math
from collections.abc import Iterator

import numpy as np

from beampilot_core import msgs
from beampilot_core.msgs import TrafficSignal
from beampilot_navigation.driving.merging import FIRM_DECEL
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.path import Path
from beampilot_navigation.roads import Key
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import Stretch

SHORT_OF_LINE = 1.0  # m
YELLOW_TIME = 2.6  # s of yellow that can be counted on
HARD_DECEL = 6.0  # m/s^2, for a red light
IN_LANE, ASTRIDE = 0.4, 0.8  # m from the middle of the old lane, and of the new
OVERSHOOT = 1.0  # m with which the car still stops in the old lane
SIGN_WAIT, AT_SIGN = 1.0, 2.0  # s at rest; m from where the car was to stop


class Signals:
    def __init__(self, route: msgs.Route, path: Path) -> None:
        self._path, self._drift = path, route.drift
        self._steady = np.flatnonzero(np.diff(route.drift) == 0)  # stations with no change of lane
        self._edges: dict[Key, list[float]] = {}  # a route may drive an edge twice
        edges = zip(route.from_node.tolist(), route.to_node.tolist(), strict=True)
        for key, station in zip(edges, route.edge_stations.tolist(), strict=True):
            self._edges.setdefault(key, []).append(station)
        self._lines: dict[tuple[Key, float, float], list[float]] = {}
        self._yellow_since: dict[float, float] = {}  # these three by the line's station
        self._stopping: set[float] = set()
        self._rested: dict[float, float] = {}
        self.ours: list[tuple[float, int]] = []  # the station and action of each on the route

    def holds(self, now: Situation, ahead: Stretch) -> Iterator[StopConstraint]:
        if now.signals is not None:  # otherwise the last that were reported stand
            self.ours = sorted(
                (line, signal.action)
                for signal in now.signals
                if (signal.from_node, signal.to_node) in self._edges
                for line in self._stations(signal)
            )
        if not now.settings.obey_signals:
            return
        for line, action in self.ours:
            room = line - now.car.nose - ahead.station
            if room > 0 and (reason := self._why_stop(now, ahead, line, action, room)):
                stop = line - now.car.nose - SHORT_OF_LINE
                if action != TrafficSignal.STOP_SIGN:
                    stop = self._in_one_lane(now, ahead, stop)
                yield StopConstraint(stop, Cause.SIGNAL, reason)

    def _in_one_lane(self, now: Situation, ahead: Stretch, stop: float) -> float:
        """Wait before a change of lane and not halfway, where another car would draw level."""
        drift, index = self._drift, self._path.index(stop)
        later = self._steady.searchsorted(index)
        if not 0 < later < len(self._steady):
            return stop
        begin, end = self._steady[later - 1 : later + 1].tolist()
        inside = begin + int((abs(drift[begin:index] - drift[begin]) < IN_LANE).sum())
        inside -= math.ceil(now.car.nose)  # which leaves the lane before the axle does
        reachable = inside + OVERSHOOT > ahead.station + now.braking_distance(FIRM_DECEL)
        return float(inside) if reachable and abs(drift[end] - drift[index]) > ASTRIDE else stop

    def _stations(self, signal: TrafficSignal) -> list[float]:
        key = (signal.from_node, signal.to_node), signal.x, signal.y
        if key not in self._lines:
            locate = self._path.locate
            self._lines[key] = [locate(signal.x, signal.y, near)[0] for near in self._edges[key[0]]]
        return self._lines[key]

    def _why_stop(
        self, now: Situation, ahead: Stretch, line: float, action: int, room: float
    ) -> str:
        if action == TrafficSignal.STOP_SIGN:
            if now.at_rest and room < SHORT_OF_LINE + AT_SIGN:
                self._rested.setdefault(line, now.time)
            return "a stop sign" if now.time - self._rested.get(line, math.inf) < SIGN_WAIT else ""
        if action not in (TrafficSignal.YELLOW, TrafficSignal.RED):
            self._stopping.discard(line)
            self._yellow_since.pop(line, None)
            return "the signals are not being reported" if now.signals is None else ""
        yellow_for = now.time - self._yellow_since.setdefault(line, now.time)
        too_late = yellow_for + ahead.time_at(line - now.car.nose) > YELLOW_TIME
        must = action == TrafficSignal.RED or too_late
        if now.braking_distance(HARD_DECEL if must else now.limits.decel) < room - 0.5 * (not must):
            self._stopping.add(line)  # and once the car has begun to stop, it does not think again
        colour = "a red light" if action == TrafficSignal.RED else "a yellow light"
        return colour if line in self._stopping else ""
