"""Plan the curvature that brings the car onto the tracked line and keeps it there."""

import math

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.kinematics import (
    CRAWL_SPEED,
    MIN_PLANNING_SPEED,
    curvature_of,
    curvature_rate,
    lag_distance,
    rear_slip_now,
)
from beampilot_core.numeric import ramp, toward
from beampilot_core.stamps import seconds
from beampilot_planning.lateral_mpc import MAPPED_JERK_SHARE, TIMES, LateralMpc
from beampilot_planning.reference_path import ReferencePath

LINE_MARGIN = 0.2  # m between a tyre and the line, for all that the plan does not know
EMERGENCY_JERK = 8.0  # m/s^3; a bend with no transition cannot be entered with less
QUICK_SPEEDS = 45.0, 30.0  # m/s for none and all of that: at speed it would set the car swinging
ASIDE_SPEEDS = 0.3, 1.2  # m/s, back to the line and away from it
_COMMITTED = np.linspace(0.0, 1.0, 6)  # shares of the steering lag
_SOON = TIMES <= 2.0  # further ahead, the road is too unsure to justify an emergency
_MEAN = np.array([0.5, 1, 1, 1, 1, 0.5]) / 5


class LateralPlanner:
    """The plan is `curvature` at `odometer`. It leads to `offsets` from the tracked line."""

    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._info, self._mpcs = info, (LateralMpc(), LateralMpc(MAPPED_JERK_SHARE))
        self.lateral_accel = self.lateral_jerk = 0.0  # the limits, as they stand for this plan
        self.odometer: NDArray[np.float64] = np.zeros(1)
        self.curvature: NDArray[np.float64] = np.zeros(1)
        self.offsets: Floats = np.zeros(1)
        self.aside = 0.0

    def follow_driver(self, motion: msgs.Motion) -> None:
        """Start the next plan from what the car is doing, so that engaging is smooth."""
        self.start_from(motion, curvature_of(motion))

    def start_from(self, motion: msgs.Motion, curvature: float) -> None:
        self.odometer, self.curvature = np.array([motion.odometer]), np.array([curvature])

    def move_aside(self, wanted: float, elapsed: float) -> None:
        """Aim for `wanted` metres left of the line."""
        speed = ASIDE_SPEEDS[abs(wanted) > abs(self.aside)]
        self.aside = toward(self.aside, wanted, speed * elapsed)

    def update(
        self,
        path: ReferencePath,
        motion: msgs.Motion,
        speeds: tuple[Floats, Floats],
        learned: msgs.LearnedValues,
    ) -> bool:
        """Replan, and return whether the solver succeeded. If not, the last plan stands.

        `speeds` are distances ahead, and the speeds that are planned there.
        """
        now, info = seconds(motion.header.stamp), self._info
        road, move, settings, mpc = path.line, path.move, path.settings, self._mpcs[path.mapped]
        reverse = path.gearbox.gear == msgs.Gearbox.REVERSE
        speed, lag = max(motion.speed, MIN_PLANNING_SPEED), learned.steer_lag
        if info.steering == info.STEER_ANGLE:  # a slower car gets less far while the steering lags
            lag = lag_distance(learned, motion.speed) / speed
        times = np.concatenate([lag * _COMMITTED, lag + TIMES])
        ahead, split = speed * times, len(_COMMITTED)
        # One point of the car does not slide sideways: the rear axle when slow, and further forward
        # the faster it goes. That point's path bends exactly as the gyro says.
        pivot = rear_slip_now(info, motion.accel) * motion.speed**2
        pivot += info.rear_axle if reverse else -info.rear_axle
        line = np.interp(ahead + pivot - road.follower, road.distances, road.curvature)
        left, heading, gyro_bias = road.error(motion)
        offset = -left - self.aside
        drift = -speed * math.sin(heading + (pivot - road.follower) * line[0])
        drift += (motion.side_speed + pivot * motion.yaw_rate) * speed / max(motion.speed, 1.0)
        # The controller holds the gyro to the plan, so the plan includes the gyro's error.
        gyro_error = gyro_bias / speed
        line_accel = speed**2 * (line + gyro_error)
        if move:
            aside = move.at(now + times)
            offset, drift = offset - aside[0, 0], drift - aside[1, 0]
            line_accel += aside[2]

        # For the length of the lag the steering is already on its way: the last plan holds.
        committed = np.interp(motion.odometer + ahead[:split], self.odometer, self.curvature)
        excess = (speed**2 * committed - line_accel[:split]) * _MEAN * lag
        offset += lag * (drift + excess @ (1 - _COMMITTED))
        drift += excess.sum()
        # The MPC holds the speed constant, so where the car will be slower its limits are wider.
        slower = speed / np.maximum(np.interp(ahead[split + 1 :], *speeds), CRAWL_SPEED)
        rack_jerk = speed**2 * slower * curvature_rate(info)
        full_lock = math.tan(info.max_steering_angle / learned.steer_ratio) / info.wheelbase
        start = (offset, drift, speed**2 * committed[-1])
        # Cornering hard is better than leaving the lane, but only then.
        limits, spare = settings.limits, (path.lane_width - info.width) / 2 - LINE_MARGIN
        room = max(spare / 2, abs(offset) + 1e-3)
        hardest = max(limits.lateral_accel, settings.emergency_lateral_accel)
        quickest = EMERGENCY_JERK * (hardest > limits.lateral_accel) * ramp(speed, *QUICK_SPEEDS)
        quickest = max(quickest, limits.lateral_jerk * hardest / limits.lateral_accel)
        for limit, jerk in ((limits.lateral_accel, limits.lateral_jerk), (hardest, quickest)):
            max_accel = np.minimum(limit * slower**2, speed**2 * full_lock)
            max_jerk = np.minimum(jerk * slower**3, rack_jerk)
            solution = mpc.solve(start, line_accel[split:], max_accel, max_jerk)
            if solution is None or abs(solution[1][_SOON]).max() < room:
                break
        # After an emergency, the limit falls back no faster than the steering does.
        under_way = float(abs(committed).max()) * motion.speed**2
        self.lateral_accel = max(limit, min(under_way, self.lateral_accel))
        self.lateral_jerk = quickest if self.lateral_accel > limits.lateral_accel else jerk
        if solution is None:
            return False

        accels, offsets = solution
        # Past the horizon the plan is the road itself, for the controller to stop on if it must.
        beyond = int(road.distances.searchsorted(ahead[-1] + 1.0))
        self.odometer = motion.odometer + np.concatenate(
            [ahead[: split - 1], ahead[split:], road.distances[beyond::2]]
        )
        self.curvature = np.concatenate(
            [committed[:-1], accels / speed**2, road.curvature[beyond::2] + gyro_error]
        )
        self.offsets = np.interp(road.distances, ahead[split:], offsets, right=0.0) + self.aside
        if move:
            self.offsets += move.at(now + road.distances / speed)[0]
        return True
