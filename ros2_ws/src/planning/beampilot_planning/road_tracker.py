"""Remember the road ahead: a Kalman filter over the shape of the line that we follow.

The line is its offset and heading at the car, and its curvature at knots that stay where they are
on the road. So each piece of road is averaged over every picture that showed it, the metres under
the bonnet are still known, and the car can stop in its lane after the camera has failed.

Three more states absorb what would otherwise become a steady offset from the lane's centre: the
*slant* between where the camera looks and where the car goes, the further *slip* that cornering
adds to it, and the gyro's *drift*.
"""

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp
from beampilot_planning.lane_choice import UNSEEN, Sighting

KNOT_SPACING, KNOTS = 10.0, 18
STEP = 2.5
DISTANCES = np.arange(0.0, (KNOTS - 2) * KNOT_SPACING + STEP / 2, STEP)  # m along the line
# Those of them that are compared with each picture: closer together where it is more exact.
SIGHTED = np.array([3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40, 46, 52, 58, 64])

OFFSET, HEADING, SLANT, SLIP, DRIFT, FIRST_KNOT = range(6)
CURVATURES = slice(FIRST_KNOT, None)
FIRST_SPREAD = (2.0, 0.2, 0.03, 0.003, 0.0007)  # m, rad, rad, rad per m/s^2, rad/s
WANDER = (0.015, 0.0015, 0.0015, 0.0001, 0.00012)  # the same, in a second
BEND_CHANGE = 0.0012  # 1/m from knot to knot on a straight; more where the road already bends
# 1/m in a second, and twice that FAR metres ahead, so that a mistake about a bend is forgotten.
BEND_WANDER, FAR = 0.00018, 25.0
# A model errs alike from point to point and from frame to frame, so each counts for less.
CORRELATION = 2.4
# Where it is metres unsure, it is mostly guessing at a bend, and its newest guess is the best one.
FRESHNESS = 0.2
MIN_STD = 0.03  # m
# rad for each metre of near uncertainty, up to MAX_SKEWED metres. A poor picture is skewed alike
# for many frames, and a heading that could not give way to it would push the offset off instead.
SKEW, MAX_SKEWED = 0.011, 0.4
MAX_DOUBT, DOUBT_RANGE = 0.02, 90.0  # 1/m; m, past which every road is in doubt
# Past a picture's last point its uncertainty grows by this power, and the road may bend unseen.
GROWTH, UNSEEN_BEND = 4, 0.002  # 1/m
SHOWS_AFTER = 15.0  # m into a bend, by which the line has moved enough to see
NEAR = 4  # the place in DISTANCES that is seen best
BELIEVED = 0.25  # m; where the shape is this unsure, half of its change is steered for
MAX_TURN = 0.8  # rad; further round a bend, the road has left the picture
# Most roads bend gently and a few do not. A picture that disagrees by more than this (its mean
# squared surprise, in variances) is taken to show one of the few, and loosens the shape.
SURPRISING = 0.15
LOOSE_FROM = (
    10.0,
    35.0,
)  # m; the nearer road is loosened less, or a far bend would leak to it
SHARPEN = 0.3  # of each change of curvature, by which it is loosened, so that it can become a step
ASIDE = 0.05  # of a point's way to the side: a dip or a crest misjudges its distance by that much

# Multiplying by this integrates along the line, by the trapezoid rule.
_INTEGRAL = STEP * (np.tri(len(DISTANCES)) - np.eye(len(DISTANCES)) / 2)
_INTEGRAL[:, 0] -= STEP / 2
_DOUBT_BY_STD = 8 / np.maximum(DISTANCES, FAR) ** 2 * (DISTANCES <= DOUBT_RANGE)
_SIGHTED_DISTANCES = DISTANCES[SIGHTED]
_SHOWN_AT = DISTANCES.searchsorted(np.minimum(DISTANCES + SHOWS_AFTER, DISTANCES[-1]))
_KNOT_INDICES = np.arange(KNOTS)
_KNOTS_APART = abs(_KNOT_INDICES[:, None] - _KNOT_INDICES)
_NEARER = np.minimum.outer(_KNOT_INDICES, _KNOT_INDICES)
_WALK = _NEARER * BEND_CHANGE**2
_WANDER = np.diag(np.square([*WANDER, *[0.0] * KNOTS]))
_BY_KNOT = BEND_WANDER * (1 + (_KNOT_INDICES * KNOT_SPACING / FAR) ** 2)
_WANDER[CURVATURES, CURVATURES] = np.outer(_BY_KNOT, _BY_KNOT) * 0.7**_KNOTS_APART


class RoadTracker:
    """`x`, `y`, `heading`, `curvature` and `std` describe the line in base_link, at `DISTANCES`.

    `curvature` is for steering by, and changes only as far as the pictures are sure that it does.
    `likely` is the best guess at it.
    """

    distances: Floats = DISTANCES
    follower = 0.0

    def __init__(self) -> None:
        self.std: Floats = np.full(len(DISTANCES), UNSEEN)
        self.unsure: Floats = np.zeros(len(DISTANCES))  # m, of the shape at each place
        self.forget()

    def forget(self) -> None:
        self.state: Floats = np.zeros(FIRST_KNOT + KNOTS)
        self._covariance = np.diag(np.square([*FIRST_SPREAD, *[0.0] * KNOTS]))
        self._covariance[CURVATURES, CURVATURES] = 0.01**2 + _WALK
        self._belief: Floats = np.ones(len(DISTANCES) - 1)  # in each change of curvature
        self._past_knot = 0.0  # m that the car is beyond the first knot
        self.seen = False
        self.trace()

    def advance(self, last: msgs.Motion, motion: msgs.Motion, dt: float) -> None:
        """Move the car along the line."""
        run, turn = motion.odometer - last.odometer, motion.yaw - last.yaw
        slid = (motion.side_speed + last.side_speed) / 2 * dt
        share = min((self._past_knot + run / 2) / KNOT_SPACING, 1.0)
        step = np.eye(len(self.state))
        turning = slice(DRIFT, FIRST_KNOT + 2)
        step[HEADING, turning] = dt * bool(run), run * (1 - share), run * share
        step[OFFSET, turning] = step[HEADING, turning] * run / 2
        step[OFFSET, HEADING:DRIFT] = run, -run, -run * motion.speed * motion.yaw_rate
        self.state = step @ self.state
        self.state[HEADING] -= turn
        self.state[OFFSET] -= slid + turn * run / 2
        self._covariance = step @ self._covariance @ step.T + _WANDER * dt
        self.std = np.interp(DISTANCES + run, DISTANCES, self.std)

        self._past_knot += run
        while self._past_knot >= KNOT_SPACING:
            self._past_knot -= KNOT_SPACING
            # The first knot drops off behind, and a new last one starts as a copy of its neighbour.
            order = [*range(FIRST_KNOT), *range(FIRST_KNOT + 1, len(self.state)), -1]
            self.state, self._covariance = self.state[order], self._covariance[np.ix_(order, order)]
            self._covariance[-1, -1] += (BEND_CHANGE + 0.3 * abs(self.state[-1])) ** 2
        self.trace()

    def shift(self, distance: float) -> None:
        """Follow the parallel line `distance` metres to the left instead."""
        self.state[OFFSET] += distance
        self.state[CURVATURES] /= np.maximum(1 - distance * self.state[CURVATURES], 0.5)
        self.trace()

    def turn_view(self, angle: float) -> None:
        """The pictures now show everything `angle` further left, though the car has not turned."""
        self.state[[HEADING, SLANT]] += angle
        self.trace()

    def trace(self) -> None:
        """Work out the line's points from the state."""
        knots = (DISTANCES + self._past_knot) / KNOT_SPACING
        self._blend = np.maximum(1 - abs(knots[:, None] - _KNOT_INDICES), 0.0)
        self.likely = likely = self._blend @ self.state[CURVATURES]
        self.curvature = likely.copy()
        self.curvature[1:] = likely[0] + ((likely[1:] - likely[:-1]) * self._belief).cumsum()
        self.heading = self.state[HEADING] + _INTEGRAL @ likely
        self.cos, self.sin = np.cos(self.heading), np.sin(self.heading)
        self.x, self.y = _INTEGRAL @ self.cos, self.state[OFFSET] + _INTEGRAL @ self.sin

    def left_of(self, sighting: Sighting) -> Floats:
        """Return how far each sighted point lies to the left of the line."""
        dx, dy = sighting.x - self.x[SIGHTED], sighting.y - self.y[SIGHTED]
        left: Floats = dy * self.cos[SIGHTED] - dx * self.sin[SIGHTED]
        return left

    def observe(self, sighting: Sighting, beside: float = 0.0) -> None:
        """Take in a picture of the line that runs `beside` metres to the left of ours."""
        self.std = _spread(sighting.std)
        # What is unsure even beside the car is the lane's place, and not its shape.
        self.unsure = np.maximum(self.std[_SHOWN_AT] - self.std[NEAR], 0.0)
        self._belief = 1 / (1 + (self.unsure[1:] / BELIEVED) ** 2)
        # The first picture may be far from a straight road, which one linear step cannot reach.
        for _ in range(1 if self.seen else 4):
            hidden = np.maximum.accumulate(abs(self.heading[SIGHTED])) > MAX_TURN
            std = np.maximum(sighting.std, np.where(hidden, UNSEEN, MIN_STD))
            std += ASIDE * abs(sighting.y - sighting.y[0])
            self._correct(self.left_of(sighting) - beside, std)
            self.trace()
        self.seen = True

    def _correct(self, surprise: Floats, std: Floats) -> None:
        turning = np.zeros((len(DISTANCES), len(self.state)))  # heading, by each state
        turning[:, HEADING] = 1.0
        turning[:, CURVATURES] = _INTEGRAL @ self._blend
        cos, sin = self.cos[SIGHTED, None], self.sin[SIGHTED, None]
        slope = (_INTEGRAL[SIGHTED] * (cos * self.cos + sin * self.sin)) @ turning
        slope[:, OFFSET] = cos[:, 0]

        shared = self._covariance @ slope.T
        spread = slope @ shared + np.diag((std * (CORRELATION + FRESHNESS * std) / (1 + std)) ** 2)
        solved = np.linalg.solve(spread, np.column_stack([shared.T, surprise]))
        gain, mismatch = solved[:, :-1].T, float(solved[:, -1] @ surprise) / len(surprise)
        self.state += gain @ surprise
        covariance = self._covariance - gain @ shared.T
        covariance[HEADING, HEADING] += (SKEW * (min(float(std[2]), MAX_SKEWED) - MIN_STD)) ** 2
        self._covariance = (covariance + covariance.T) / 2
        self._loosen(clamp(mismatch - SURPRISING, 0.0, 5.0))

    def _loosen(self, surprise: float) -> None:
        """Let the curvature change more freely from knot to knot, as real roads' does in places."""
        knots, ahead = self.state[CURVATURES], _KNOT_INDICES * KNOT_SPACING - self._past_knot
        steps = BEND_CHANGE**2 * surprise * np.interp(ahead, LOOSE_FROM, (0.0, 1.0))
        steps[1:] += (SHARPEN * (knots[1:] - knots[:-1])) ** 2
        self._covariance[CURVATURES, CURVATURES] += steps.cumsum()[_NEARER]

    def doubt(self) -> Floats:
        """Return the least curvature that could hide in the uncertainty of the last picture.

        A bend that begins halfway to a point moves it by curvature * distance^2 / 8.
        """
        doubt: Floats = np.minimum(self.std * _DOUBT_BY_STD, MAX_DOUBT)
        return doubt

    def distrust_distance(self) -> None:
        """No more pictures will correct the far road, so keep only its changes that are clear."""
        knots = _KNOT_INDICES * KNOT_SPACING - self._past_knot
        noise = 2 * np.interp(knots, DISTANCES, np.maximum.accumulate(self.doubt())) + 1e-9
        here = self.likely[DISTANCES <= FAR].mean()
        change = self.state[CURVATURES] - here
        kept = np.where(knots > FAR / 2, change**2 / (change**2 + noise**2), 1.0)
        self.state[CURVATURES] = here + change * kept

    def error(self, motion: msgs.Motion) -> tuple[float, float, float]:
        offset, heading, slant, slip, drift = self.state[:FIRST_KNOT].tolist()
        return offset, heading - slant - slip * motion.speed * motion.yaw_rate, drift


def _spread(sighted: Floats) -> Floats:
    """Return the uncertainty at DISTANCES, given that of the points which a picture showed."""
    count = max(int((sighted < UNSEEN).sum()), 1)
    shown = _SIGHTED_DISTANCES[:count]
    std = np.interp(DISTANCES, shown, sighted[:count])
    beyond = np.maximum(DISTANCES - shown[-1], 0.0)
    spread: Floats = std * (1 + beyond / shown[-1]) ** GROWTH + UNSEEN_BEND / 2 * beyond**2
    return spread
