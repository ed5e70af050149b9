"""How fast the bends ahead allow the car to go."""

import math
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp, ramp
from beampilot_planning.hidden_bends import HiddenBends
from beampilot_planning.kinematic_limits import braking_left
from beampilot_planning.road_tracker import DISTANCES, STEP, RoadTracker
from beampilot_planning.torque import K7

# Shares of the lateral limit. Bends are taken at the first; the rest is kept for corrections.
CORNERING_SHARE, CAP_SHARE = 0.75, 0.85
# Shares of the braking limit: for what was seen coming, and for what may be worse than it looks.
EASY_SHARE, FIRM_SHARE = 0.4, 0.75
KNOWN_CORNERING, KNOWN_SHARE = 0.86, 0.88  # the same two, where a map leaves no doubt
LATE_SHARE = 0.6  # of emergency braking, inside a bend seen too late. The tyres must still steer.
BRAKE_TIME, LET_OFF_TIME = 0.6, 0.2  # s that it takes to begin braking, and to ease it
# m. Where the line is less sure than this, near and far, a bend justifies only gentle braking: on a
# crest the model imagines tight bends in the distance.
SURE, SURE_AFAR = 4.0, 0.7
# m. In rain, fog or darkness the model reads curvature well this far, and takes it to stay the same
# from there. But the entry to a bend goes on for at least this much longer.
CLEAR, ENTRY = 35.0, 35.0
SWEEPING = 0.002  # 1/m of that guess which earns only gentle braking, as at a motorway's bends
HAIRPIN, UNDERREAD = 0.028, 1.5  # 1/m; for each 1/m beyond that, a bend may be so much tighter yet
GENTLE_DECEL = 1.7  # m/s^2 toward a gentle cap, once the car is this share above it:
WELL_ABOVE = (0.05, 0.15)
# If the braking limit would leave a bend that is only feared needing this share of the lateral
# limit, the car brakes harder, up to this share of emergency braking.
UNSEEN_SHARE, UNSEEN_BRAKING = 1.3, 0.5
PRESSING = (2.3, 3.0)  # m/s^2 that a bend needs, between which braking for it ceases to be gentle
UNSTEADY = 24.0  # m/s, above which sudden braking in a bend would tighten the turn
STRAIGHT = 1e-5  # 1/m

_NEAR_ENOUGH = DISTANCES <= 60.0  # m; what is only feared further off is eased off for
_SURE = np.interp(DISTANCES, (40.0, 65.0), (SURE, SURE_AFAR))
_UNTIL_CLEAR = DISTANCES < CLEAR
_BEYOND_CLEAR = np.clip(DISTANCES - CLEAR, 0.0, ENTRY) / CLEAR
_RACK_SPEEDS = np.geomspace(3.0, 100.0, 40)
_RACK_GAINS = np.interp(_RACK_SPEEDS, K7.speeds, K7.gains)


class SpeedCaps(NamedTuple):
    """m/s that the car slows to gently, and with its whole braking limit."""

    gentle: float = math.inf
    firm: float = math.inf


NO_CAPS = SpeedCaps()


class Bends(NamedTuple):
    curvature: Floats  # its size, at DISTANCES
    easy_speeds: list[float]  # at DISTANCES, for the road as it seems to be
    easy_decel: float  # that reaches them: more than easy, if the bend was seen late
    caps: Floats  # m/s at DISTANCES that must not be exceeded
    safe_speed: float  # for the next moment, for the road as it might be
    safe_decel: float  # toward that speed and the caps: gentle, until it can wait no longer
    decel: float  # the braking that is allowed: the limit, or more if the car would leave the road
    overdue: float = 0.0  # braking beyond the limit that a bend which shows needs at once


def place(distance: float) -> int:
    """Return the index into DISTANCES."""
    return min(max(int(distance / STEP), 0), len(DISTANCES) - 1)


def assess(
    road: RoadTracker,
    hidden: HiddenBends,
    speed: float,
    travelled: float,
    limits: msgs.Limits,
    learned: msgs.LearnedValues,
    sight: SpeedCaps = NO_CAPS,
) -> Bends:
    """`travelled` is how far the car goes before its pedals can answer."""
    curvature = _feared(road)
    lateral = limits.lateral_accel
    squares = CORNERING_SHARE * lateral / curvature
    if learned.torque_gain:
        squares = np.minimum(squares, _rack_speeds(curvature, learned) ** 2)
    easy = np.minimum(_approach(squares, EASY_SHARE * limits.decel), sight.gentle)
    safe = _approach(lateral / (curvature + hidden.expected), FIRM_SHARE * limits.decel)

    room = 2 * np.maximum(DISTANCES - travelled, speed * BRAKE_TIME + STEP)

    def needed(squared_speeds: Floats) -> float:
        return float(((speed**2 - squared_speeds) / room * (road.std < _SURE)).max())

    # Leaving the road is worse than braking hard, and before the bend the brakes have all the grip.
    soon = place(travelled + speed * BRAKE_TIME)
    turning = float(abs(road.likely[: place(travelled + speed * LET_OFF_TIME) + 1]).max())
    unused = braking_left(speed**2 * turning, limits)
    most = max(unused, LATE_SHARE * limits.emergency_decel)
    credible = np.maximum(curvature - SWEEPING, np.minimum(curvature, abs(road.likely)))
    credible = np.maximum(credible - hidden.imagined, STRAIGHT)
    late = min(needed(CAP_SHARE * lateral / credible), most)
    unsteady = speed > UNSTEADY and speed**2 * turning > lateral / 2
    overdue = 0.0 if unsteady or late <= limits.decel else late
    unseen = needed(UNSEEN_SHARE * lateral / (credible + hidden.likely * _NEAR_ENOUGH))
    late = max(late, min(unseen, UNSEEN_BRAKING * limits.emergency_decel))
    # Doubt lifts as the road comes nearer, so it says nothing about later speeds.
    safe_speed = min(float(safe[soon]), sight.firm)
    caps = np.minimum(np.sqrt(CAP_SHARE * lateral / curvature), safe_speed)
    decel = max(limits.decel, late)
    gentle = clamp(GENTLE_DECEL, EASY_SHARE * limits.decel, limits.decel)
    safe_decel = gentle + (decel - gentle) * max(ramp(late, *PRESSING), speed > sight.firm)
    for_sight = GENTLE_DECEL * ramp(speed / sight.gentle - 1, *WELL_ABOVE)
    easy_decel = max(needed(squares), for_sight, EASY_SHARE * limits.decel)
    easy_decel = min(easy_decel, safe_decel)
    speeds = easy.tolist()
    return Bends(curvature, speeds, easy_decel, caps, safe_speed, safe_decel, decel, overdue)


def known(curvature: Floats, speeds: Floats, limits: msgs.Limits) -> Bends:
    """Return the bends of a mapped road, given its curvature and top speeds at DISTANCES."""
    curvature, decel = np.maximum(curvature, STRAIGHT), KNOWN_SHARE * limits.decel
    squares = np.minimum(KNOWN_CORNERING * limits.lateral_accel / curvature, speeds**2)
    easy, most = _approach(squares, decel), limits.decel
    return Bends(curvature, easy.tolist(), most, easy, math.inf, most, most)


def _feared(road: RoadTracker) -> Floats:
    """Return the curvature to slow for, given that poor light makes a road look straighter."""
    near, clear = road.likely[0], road.likely[place(CLEAR)]
    # The bend that we are in is not over until we are nearly out of it.
    feared: Floats = np.maximum(abs(road.likely), abs(near) * _UNTIL_CLEAR + STRAIGHT)
    if (clear - near) * clear > 0:  # and one that is tightening goes on doing so
        feared = np.maximum(feared, abs(clear + (clear - near) * _BEYOND_CLEAR) * ~_UNTIL_CLEAR)
    feared += UNDERREAD * np.maximum(feared - HAIRPIN, 0.0)
    return feared


def _rack_speeds(curvature: Floats, learned: msgs.LearnedValues) -> Floats:
    """Return the speeds up to which a rack that takes torque is strong enough for each bend."""
    torque = CAP_SHARE * (1 - learned.torque_friction)
    tightest = np.minimum.accumulate(torque * learned.torque_gain * _RACK_GAINS / _RACK_SPEEDS**2)
    speeds: Floats = np.interp(-curvature, -tightest, _RACK_SPEEDS)
    return speeds


def _approach(squares: Floats, decel: float) -> Floats:
    """Return the speed at each distance from which every later squared speed can be reached."""
    braking = 2 * decel * DISTANCES
    speeds: Floats = np.sqrt(np.minimum.accumulate((squares + braking)[::-1])[::-1] - braking)
    return speeds
