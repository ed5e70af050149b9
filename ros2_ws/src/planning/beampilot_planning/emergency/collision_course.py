"""Find what the car will hit in the next moments, along the path that it is really on.

Where a person steers, that path is not known. They may hold the wheel, or ease back toward the
middle of the lane, and a threat is only what the car would hit either way. Likewise it must still
be one if nobody turns or speeds up any further, and we go on braking as we are.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes, free_run, separation
from beampilot_core.kinematics import curvature_of
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.behaviour.prediction import ON_FOOT, along_road, predict
from beampilot_planning.reference_path import ReferencePath

TIMES = np.arange(0.0, 3.01, 0.06)  # s
TIME_TO_STOP, LEAST_TIME = 0.2, 1.0  # s ahead that count: for each m/s of our speed, and besides
WEAVE = 0.0002  # m of doubt about where a person will steer, for each m^2 ahead
EASING, NOTICING = 1.5, 0.4  # m/s^2 sideways with which a person corrects a course, after so many s
WOBBLE = 0.005  # 1/m more than the road bends, which is undone as well; any more is a turn
LEAST_STEP = 0.5  # m; at a crawl, easing hardly turns the car
# s. Until then one whose right of way is settled is expected to keep to its lanes, and to heed it.
JUDGED_TIMES = 0.7, 1.2
# Braking ends only once the car would miss by so many m, and what stands, even at so many m/s.
KEPT_MARGIN, KEPT_SPEED = 0.4, 5.0
KNOWN_LANE = 0.7  # m; where the lane is less sure, nobody is expected to follow it
CALLED = 0.95  # the camera's probability, from which its word alone will do
CROSSING = 0.35  # the sine of the angle between us, from which it does not come along our path
# One that could still stop short of our path is expected to: a person, and anyone else, brakes at
# so many m/s^2 after so many s, and keeps so many m away.
WALKER_DECEL, RIDER_DECEL, THEIR_DELAY, THEIR_MARGIN = 1.5, 3.0, 0.25, 0.3


def threats(
    objects: Sequence[Placed],
    motion: msgs.Motion,
    info: msgs.VehicleInfo,
    path: ReferencePath,
    driver_steers: bool,
    kept: int | None,
    braking: Mapping[int, float],
) -> list[msgs.Lead]:
    """Return each as a lead to brake for.

    `kept` is the id of one that we already brake for, and `braking` how hard each has just braked.
    """
    # What stands is braked for until the car stands too, however far off it then is.
    gaps_kept = (abs(each.position) for each in objects if each.source.id == kept and each.standing)
    speed = max([motion.speed, *(max(gap / TIMES[-1], KEPT_SPEED) for gap in gaps_kept)])
    curvature = curvature_of(motion)
    horizon = TIMES[-1] if kept else min(LEAST_TIME + TIME_TO_STOP * speed, TIMES[-1])
    near = [
        each
        for each in objects
        if each.source.id == kept or _may_hit(each, speed, curvature, horizon, path, driver_steers)
    ]
    if not near:
        return []
    times = TIMES[: TIMES.searchsorted(horizon) + 1]
    runs = speed * times
    in_lanes = np.array([along_road(o, path) and o.path_std < KNOWN_LANE for o in near])
    theirs = predict(near, in_lanes, path, times)
    if driver_steers:
        held = _steered(runs, curvature, info, path)
        wobble = min(abs(curvature - path.line.curvature.item(0)), WOBBLE) * speed**2
        reach = (EASING + wobble) / 2 * np.maximum(times - NOTICING, 0.0) ** 2
        courses = [held, _eased(held, runs, reach + WEAVE * runs**2, path)]
    else:
        courses = [_planned(runs, info, path)]
    gaps = np.array([separation(course, theirs) for course in courses])
    found = []
    for row, each in enumerate(near):
        is_kept = each.source.id == kept
        if not (touch := _first_touch(each, gaps[:, row], runs, driver_steers, is_kept)):
            continue
        ours, first = courses[touch[0]], touch[1]
        meets = path.judged.get(each.source.id)
        trusted = meets is not None and times[first] > JUDGED_TIMES[runs.item(first) >= meets]
        if trusted and not is_kept:
            continue
        x, y, yaw = (part[row, first] for part in theirs[:3])
        there = Boxes(x, y, yaw, each.source.length, each.source.width)
        shown = braking.get(each.source.id, 0.0)
        lead = _as_lead(each, there, ours, runs, first, info, shown, is_kept)
        if lead and (is_kept or _hits_anyway(each, in_lanes[row], ours, motion, path, times)):
            found.append(lead)
    return found


def _first_touch(
    placed: Placed, gaps: Floats, runs: Floats, driver_steers: bool, is_kept: bool
) -> tuple[int, int] | None:
    """`gaps` has a row for each course. Return the row and the step at which we would touch."""
    margin = KEPT_MARGIN
    if not is_kept:
        margin = -placed.std if placed.source.scale_std or not driver_steers else 0.0
        # An arc that only just misses far ahead is no sign that a person has seen the thing.
        if (gaps[0] - WEAVE * runs**2 * driver_steers).min() >= 0 or gaps[-1].min() >= margin:
            return None
    courses, steps = np.nonzero(gaps < margin)
    return (int(courses[0]), int(steps[0])) if len(steps) else None


def _as_lead(
    placed: Placed,
    there: Boxes,
    ours: Boxes,
    runs: Floats,
    first: int,
    info: msgs.VehicleInfo,
    shown_decel: float,
    is_kept: bool,
) -> msgs.Lead | None:
    """We would touch it at step `first`, when it is `there`. None if braking is not the answer."""
    source, turn = placed.source, float(there.yaw - ours.yaw[first])
    us, facing = complex(ours.x[first], ours.y[first]), np.exp(1j * ours.yaw[first])
    if ((there.x + 1j * there.y - us) / facing).real < -info.length / 4:
        return None  # it hits our tail
    lead = placed.as_lead()
    lead.time_to_conflict = float(TIMES[first])
    if placed.standing or abs(math.sin(turn)) > CROSSING:
        # The car is to stop short of the whole track that it sweeps, until a second after that.
        before, after = placed.ground_speed * lead.time_to_conflict, placed.ground_speed
        middle = there.advanced((after - before) / 2)[:3]
        size = source.length + before + after, source.width
        track = Boxes(*np.array([*middle, *size])[:, None, None])
        lead.gap = min(float(free_run(ours, runs, track, 0.1)[0]), float(runs[first]))
        lead.speed, lead.accel = 0.0, 0.0
        lead.role = msgs.Lead.IN_PATH if placed.standing else msgs.Lead.CROSSING
        we_cross = abs(ours.yaw[first]) > CROSSING and abs(placed.speed) > abs(placed.side_speed)
        yields = not (is_kept or placed.standing or we_cross)
        left = ((placed.position - us) / facing).imag
        decel = max(WALKER_DECEL if source.length < ON_FOOT else RIDER_DECEL, shown_decel)
        return None if yields and _can_stop(placed, left, turn, decel, info) else lead
    lead.speed = math.copysign(placed.ground_speed, math.cos(turn))
    lead.gap = abs(placed.position) - (info.length + source.length) / 2
    lead.role = msgs.Lead.ONCOMING if lead.speed < 0 else msgs.Lead.IN_PATH
    beside = lead.gap < 0 or placed.position.real < info.length / 2
    return None if beside else lead


def _hits_anyway(
    placed: Placed,
    in_lane: bool,
    ours: Boxes,
    motion: msgs.Motion,
    path: ReferencePath,
    times: Floats,
) -> bool:
    """Return whether we would meet one that moves if it kept steady, and we kept slowing."""
    if placed.standing:
        return True
    speed, decel = max(motion.speed, 0.0), max(-motion.accel, 1e-3)
    braked = np.minimum(times, speed / decel)
    runs = speed * braked - decel / 2 * braked**2
    x, y, yaw = (np.interp(runs, speed * times, part) for part in ours[:3])
    steady = predict([placed], np.array([in_lane]), path, times, steady=True)
    return bool(separation(ours._replace(x=x, y=y, yaw=yaw), steady).min() < 0)


def _may_hit(
    placed: Placed,
    speed: float,
    curvature: float,
    horizon: float,
    path: ReferencePath,
    driver_steers: bool,
) -> bool:
    """Cheaply rule out most of the traffic."""
    source, ahead = placed.source, placed.position.real
    if ahead < 0 or (source.scale_std and source.in_lane < CALLED):
        return False
    # A braking lead may be far nearer by then.
    closing = speed - placed.speed + max(-placed.accel, 0.0) * horizon / 2
    if driver_steers and abs(curvature) * speed * horizon > CROSSING:
        return abs(placed.position) < (speed + placed.ground_speed) * horizon + source.length + 5.0
    if placed.gap > closing * horizon + 1.0:
        return False
    coming = max(-placed.side_speed * math.copysign(horizon, placed.left), 0.0)
    return placed.clearance - coming < (1.0 if driver_steers else 0.0)


def _planned(runs: Floats, info: msgs.VehicleInfo, path: ReferencePath) -> Boxes:
    x, y, yaw = (np.interp(runs, path.distances, each) for each in path.footprints(info)[:3])
    return Boxes(x, y, yaw, info.length, info.width)


def _steered(runs: Floats, curvature: float, info: msgs.VehicleInfo, path: ReferencePath) -> Boxes:
    """A person keeps the wheel as it is, and turns it further only as the road does."""
    line, step = path.line, runs[1]
    change = np.interp(runs, line.distances, line.curvature) - line.curvature[0]
    turns = (curvature + change) * step
    yaw = turns.cumsum() - turns
    steps = step * np.exp(1j * (yaw + turns / 2))
    middles = steps.cumsum() - steps + info.rear_axle * (np.exp(1j * yaw) - 1)
    return Boxes(middles.real, middles.imag, yaw, info.length, info.width)


def _eased(held: Boxes, runs: Floats, reach: Floats, path: ReferencePath) -> Boxes:
    """Return a course moved toward the lane's middle, by at most `reach` at each step."""
    line = path.line
    middle, along = (
        np.interp(runs, line.distances, x + 1j * y)
        for x, y in ((line.x, line.y), (line.cos, line.sin))
    )
    places = held.x + 1j * held.y
    left = ((middle - places) / along).imag.clip(-reach, reach)
    places += 1j * along * left
    yaw = held.yaw + np.diff(left, prepend=0.0) / max(runs[1], LEAST_STEP)
    return held._replace(x=places.real, y=places.imag, yaw=yaw)


def _can_stop(
    placed: Placed, left: float, turn: float, decel: float, info: msgs.VehicleInfo
) -> bool:
    """Its middle is now `left` of where we would meet, and it comes in turned by `turn`."""
    source, speed, sin = placed.source, placed.ground_speed, math.sin(turn)
    room = -left * math.copysign(1.0, sin) - (info.width + source.length * abs(sin)) / 2
    room -= source.width * abs(math.cos(turn)) / 2
    return room > (speed**2 / (2 * decel) + speed * THEIR_DELAY) * abs(sin) + THEIR_MARGIN
