"""Find what the car will hit in the next moments, along the path that it is really on.

Where a person steers, that path is not known. They may hold the wheel, or ease back toward the
middle of the lane, and a threat is only what the car would hit either way. Likewise one that
turns or speeds up is a threat only if it would still be one without that.
"""

import math
from collections.abc import Sequence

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
TURNING, SPEEDING_UP = 0.1, 0.5  # rad/s, m/s^2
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
) -> list[msgs.Lead]:
    """Return each as a lead to brake for. `kept` is the id of one that we already brake for."""
    stands = any(each.source.id == kept and each.standing for each in objects) if kept else False
    speed, curvature = max(motion.speed, KEPT_SPEED * stands), curvature_of(motion)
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
    ours = _steered(runs, curvature, info, path) if driver_steers else _planned(runs, info, path)
    in_lanes = np.array([along_road(o, path) and o.path_std < KNOWN_LANE for o in near])
    theirs = predict(near, in_lanes, path, times)
    gaps = separation(ours, theirs)
    cleared = np.zeros(len(near), bool)
    if any(abs(o.source.yaw_rate) > TURNING or o.source.accel > SPEEDING_UP for o in near):
        steady = predict(near, in_lanes, path, times, steady=True)
        cleared = separation(ours, steady).min(axis=1) > 0
    if driver_steers:
        doubt = WEAVE * runs**2
        gaps += doubt
        wobble = min(abs(curvature - path.line.curvature.item(0)), WOBBLE) * speed**2
        eased = _eased(ours, runs, np.maximum(times - NOTICING, 0.0), EASING + wobble, path)
        cleared |= (separation(eased, theirs) + doubt).min(axis=1) > 0
    found = []
    for row, each in enumerate(near):
        source = each.source
        unsure = each.std if source.scale_std or not driver_steers else 0.0
        hits = gaps[row] < (KEPT_MARGIN if source.id == kept else -unsure)
        if not hits.any() or (cleared[row] and source.id != kept):
            continue
        first = int(hits.argmax())
        x, y, yaw = (float(part[row, first]) for part in theirs[:3])
        turn = yaw - ours.yaw[first]
        us, facing = complex(ours.x[first], ours.y[first]), np.exp(1j * ours.yaw[first])
        toward = (complex(x, y) - us) / facing
        if toward.real < -info.length / 4:  # braking is no help against one that hits our tail
            continue
        lead = each.as_lead()
        lead.time_to_conflict = float(times[first])
        if each.standing or abs(math.sin(turn)) > CROSSING:
            # The car is to stop short of the whole track that it sweeps.
            sweep = source.length + 2 * each.ground_speed * (lead.time_to_conflict + 1.0)
            track = Boxes(*np.array([x, y, yaw, sweep, source.width])[:, None, None])
            lead.gap = min(float(free_run(ours, runs, track, 0.1)[0]), float(runs[first]))
            lead.speed, lead.accel = 0.0, 0.0
            lead.role = msgs.Lead.IN_PATH if each.standing else msgs.Lead.CROSSING
            we_cross = abs(ours.yaw[first]) > CROSSING and abs(each.speed) > abs(each.side_speed)
            yields = source.id != kept and not (each.standing or we_cross)
            if yields and _can_stop(each, ((each.position - us) / facing).imag, turn, info):
                continue
        else:
            lead.speed = math.copysign(each.ground_speed, math.cos(turn))
            lead.gap = abs(each.position) - (info.length + source.length) / 2
            lead.role = msgs.Lead.ONCOMING if lead.speed < 0 else msgs.Lead.IN_PATH
            if lead.gap < 0 or each.position.real < info.length / 2:  # it is beside us
                continue
        found.append(lead)
    return found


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


def _eased(held: Boxes, runs: Floats, times: Floats, accel: float, path: ReferencePath) -> Boxes:
    """Return a course moved toward the lane's middle, by at most `accel` for `times`."""
    line = path.line
    middle, along = (
        np.interp(runs, line.distances, x + 1j * y)
        for x, y in ((line.x, line.y), (line.cos, line.sin))
    )
    places, reach = held.x + 1j * held.y, accel / 2 * times**2
    left = ((middle - places) / along).imag.clip(-reach, reach)
    places += 1j * along * left
    yaw = held.yaw + np.diff(left, prepend=0.0) / max(runs[1], LEAST_STEP)
    return held._replace(x=places.real, y=places.imag, yaw=yaw)


def _can_stop(placed: Placed, left: float, turn: float, info: msgs.VehicleInfo) -> bool:
    """Its middle is now `left` of where we would meet, and it comes in turned by `turn`."""
    source, speed, sin = placed.source, placed.ground_speed, math.sin(turn)
    room = -left * math.copysign(1.0, sin) - (info.width + source.length * abs(sin)) / 2
    room -= source.width * abs(math.cos(turn)) / 2
    decel = WALKER_DECEL if source.length < ON_FOOT else RIDER_DECEL
    return room > (speed**2 / (2 * decel) + speed * THEIR_DELAY) * abs(sin) + THEIR_MARGIN
