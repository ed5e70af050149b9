"""Find the moving objects that will meet us, from the side, across our path or head on."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import STOREY, Boxes, separation
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.behaviour.prediction import (
    ALONG_ROAD,
    DRIFT_TIME,
    PARALLEL,
    TIMES,
    TURN,
    along_road,
    drift,
    predict,
)
from beampilot_planning.bends import place
from beampilot_planning.reference_path import ReferencePath

# s, for one that is not on our road, since it may yet stop or turn. Where the right of way has been
# settled by its lanes, that looked further along them, and it is not expected outside them.
UNJUDGED, IN_ITS_LANES, OUT_OF_THEM = 2.2, 1.3, 0.5
# m at the closest approach: for any, for one that drifts toward us, and more once it is confirmed.
MARGIN, DRIFT_MARGIN, HYSTERESIS = 0.2, 0.5, 0.3
WALKER_MARGIN = 0.7  # m, for a person who crosses
CONFIRMATIONS, URGENT = 3, 0.75  # steps; s, within which one is enough
UNSURE, USUAL_STD = 3.0, 0.1  # spreads that a contact must be sure by, beyond these m
SOON = 12  # the point of a lane, 30 m ahead, by which we have moved over
IN_LINE, BEHIND = 1.3, 4.0  # m from our lane's centre; m from our middle
ACCEL_SHARE, MOVING_OFF = 0.85, 0.45  # of the limit that the planner really uses; s


class Conflict(NamedTuple):
    placed: Placed
    time: float  # s until it is within the margin
    distance: float  # m that we can go before that
    near_miss: bool  # it only comes closer than is polite
    roomy: bool  # it would not even do that, as long as we keep over


class Conflicts:
    def __init__(self) -> None:
        self._steps: dict[int, int] = {}

    def confirm(self, ids: Iterable[int]) -> None:
        """These stand in our path, so if they move off they are no news at the next step."""
        self._steps |= dict.fromkeys(ids, CONFIRMATIONS)

    def find(
        self,
        objects: Sequence[Placed],
        path: ReferencePath,
        info: msgs.VehicleInfo,
        speed: float,
        set_speed: float,
        stop: float,
    ) -> list[Conflict]:
        """Return those that are confirmed, if we went on unhindered as far as `stop`."""
        steps, self._steps = self._steps, {}
        weave = float(path.lane_offset.max() - path.lane_offset.min())
        near = [each for each in objects if _may_meet(each, path, speed, weave)]
        if not near:
            return []
        stop = max(stop, speed**2 / (2 * path.settings.limits.emergency_decel))
        runs = np.minimum(_our_runs(path, speed, set_speed), stop)
        x, y, yaw = (np.interp(runs, path.distances, each) for each in path.footprints(info)[:3])
        in_lanes = np.array([along_road(each, path) for each in near])
        theirs = predict(near, in_lanes, path)
        ours = Boxes(x, y, yaw, info.length, info.width)
        gaps = separation(ours, theirs)
        # Where our own path is unsure, a miss may look like a hit.
        unsure = np.maximum(np.interp(runs, path.distances, path.std), [[o.std] for o in near])
        gaps += UNSURE * np.maximum(unsure - USUAL_STD, 0.0)
        # One that is already in our path has not given way, whatever it was meant to do.
        judged = (path.judged.get(o.source.id, np.nan) if o.clearance > 0 else np.nan for o in near)
        meets = np.fromiter(judged, float)[:, None]
        unjudged = np.array([[TIMES[-1] if o.unprotected else UNJUDGED] for o in near])
        horizon = np.where(
            np.isnan(meets), unjudged, np.where(runs >= meets, IN_ITS_LANES, OUT_OF_THEM)
        )
        gaps[~in_lanes[:, None] & (horizon < TIMES)] = np.inf

        # The room that we make by moving over is kept in reserve.
        found, evaded = [], 0.0 if path.mapped or path.move else abs(path.lane_offset.item(SOON))
        for row, (each, closest) in enumerate(zip(near, gaps.min(axis=1).tolist(), strict=True)):
            # Where we turn, one that walks straight on is parallel to us only for a moment.
            parallel = abs(each.alignment) > PARALLEL and abs(path.bend_at(each.index)) < TURN
            crosses = each.unprotected and not (parallel or in_lanes[row])
            margin = WALKER_MARGIN if crosses else MARGIN
            head_on = in_lanes[row] and each.alignment < 0
            if in_lanes[row] and drift(each) * each.left < 0:
                margin = DRIFT_MARGIN + evaded
            if in_lanes[row] and steps.get(each.source.id, 0) >= CONFIRMATIONS:
                margin += HYSTERESIS * (head_on or margin > MARGIN)
            if closest >= margin:
                continue
            first = int((gaps[row] <= max(closest, MARGIN)).argmax())
            source, time = each.source, float(TIMES[first])
            if runs[first] >= stop and not (in_lanes[row] or each.unprotected):
                continue  # we will be standing where we mean to, and it is turning past us
            ground = np.interp(runs[first], path.distances, path.heights)
            low, high = sorted((source.z, source.z + source.climb * time))
            if not low - STOREY < ground < high + STOREY:
                continue  # it will pass over or under us, whether or not its slope goes on
            self._steps[source.id] = steps.get(source.id, 0) + 1
            east, north = theirs.x[row, first] - x[first], theirs.y[row, first] - y[first]
            before_us = east * np.cos(yaw[first]) + north * np.sin(yaw[first])
            # Braking is no help against one that would hit our tail.
            tail = -info.length / 4 - (source.length / 2 if in_lanes[row] else 0.0)
            step = first if in_lanes[row] else _reaches_track(ours, theirs, row, first)
            run = float(runs[max(step - 1, 0)])
            if before_us <= tail:
                if not (crosses and path.in_junction(each.index) and each.gap > speed * URGENT):
                    continue
                run = min(run, each.gap)  # a person whom we would turn round is waited for instead
            if self._steps[source.id] >= CONFIRMATIONS or time <= URGENT:
                near_miss = closest > MARGIN * (not head_on)
                found.append(Conflict(each, time, run, near_miss, closest > DRIFT_MARGIN))
        return found


def _reaches_track(ours: Boxes, theirs: Boxes, row: int, meeting: int) -> int:
    """Return the step at which we reach any ground that it covers from the meeting on.

    To stop any later would leave us standing in its way.
    """
    x, y, yaw = (part[row, meeting:, None] for part in theirs[:3])
    track = Boxes(x, y, yaw, np.ravel(theirs.length)[row], np.ravel(theirs.width)[row])
    on_track = separation(ours, track).min(axis=0)[:meeting] < MARGIN
    return int(on_track.argmax()) if on_track.any() else meeting


def _may_meet(placed: Placed, path: ReferencePath, speed: float, weave: float) -> bool:
    """Cheaply rule out most of the traffic. `weave` is how far our path moves across lanes."""
    if placed.standing or placed.source.scale_std:  # a camera sees only what is in our lane anyway
        return False
    if abs(placed.position) > TIMES[-1] * (placed.ground_speed + speed) + 15.0:
        return False
    behind = (
        placed.position.real < -placed.source.length - BEHIND and math.cos(placed.yaw) > ALONG_ROAD
    )
    if behind or (
        placed.station < 0 and placed.alignment > ALONG_ROAD and abs(placed.left) < IN_LINE
    ):
        return False  # it follows us, and braking would be no help
    if not along_road(placed, path):
        return path.mapped or abs(placed.alignment) < PARALLEL
    spare, time = placed.clearance - weave - DRIFT_MARGIN - HYSTERESIS, DRIFT_TIME + 0.5
    if spare > abs(placed.side_speed) * time:
        return False
    return spare < max(-drift(placed) * math.copysign(time, placed.left), 0.0)


def _our_runs(path: ReferencePath, speed: float, set_speed: float) -> Floats:
    """Return how far we would have gone at TIMES, with nothing but the road to slow for."""
    easy, accel = path.bends(speed, 0.0).easy_speeds, ACCEL_SHARE * path.settings.limits.accel
    runs, waits, step = [0.0], MOVING_OFF * (speed < 0.5), float(TIMES[1])
    for time in TIMES[1:].tolist():
        wanted = min(set_speed, easy[place(runs[-1])], speed + accel * step * (time > waits))
        wanted = max(wanted, speed - path.settings.limits.decel * step)
        runs.append(runs[-1] + (speed + wanted) / 2 * step)
        speed = wanted
    return np.array(runs)
