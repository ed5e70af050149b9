"""What the nodes' inputs must be for their arithmetic to hold. No working node sends less.

The bounds are far beyond any car. They tell a broken sender from a hard drive, and nothing finer.
"""

from beampilot_core import msgs

TINY, HUGE, FAR = 1e-6, 1e6, 1e12  # what is divided by; any value; what adds up over a drive
MAX_ACCEL, MAX_JERK = 15.0, 50.0  # m/s^2, m/s^3; more than the planner's settings can allow


def is_plausible(message: object) -> bool:
    """`message` is finite."""
    match message:
        case msgs.Motion() as m:
            moving = abs(m.speed) + abs(m.yaw_rate) + abs(m.accel)
            return moving < HUGE and abs(m.odometer) + abs(m.yaw) < FAR
        case msgs.CarState() as car:
            return abs(car.steering_angle) + abs(car.steering_torque) < HUGE
        case msgs.Plan() as plan:
            return _plausible_plan(plan)
        case msgs.LearnedValues() as v:
            others = (v.understeer, v.angle_offset, v.torque_gain, v.torque_friction, v.resistance)
            return _positive(v.steer_ratio, v.steer_lag) and max(map(abs, others)) < HUGE
        case msgs.VehicleInfo() as info:
            return _positive(info.wheelbase, info.max_steering_angle) and abs(info.pedal_lag) < HUGE
    return True


def shows_lane(model: msgs.ModelOutput) -> bool:
    """Return whether it has a path and all four lines, and every curve is whole."""
    curves = (model.path, *model.lane_lines, *model.road_edges)
    return (
        len(model.lane_lines) == 4
        and len(model.road_edges) in (0, 2)
        and all(len(c.x) == len(c.y) == len(c.z) == len(c.std) > 0 for c in curves)
        and all(len({len(c.x) for c in set_}) < 2 for set_ in (model.lane_lines, model.road_edges))
    )


def _plausible_plan(plan: msgs.Plan) -> bool:
    limits = plan.limits
    accels = (limits.lateral_accel, limits.accel, limits.decel, limits.emergency_decel)
    return (
        len(plan.odometer) == len(plan.curvature) > 0
        and len(plan.times) == len(plan.accel) > 0
        and _positive(*accels, high=MAX_ACCEL)
        and _positive(limits.lateral_jerk, high=MAX_JERK)
        and max(map(abs, plan.curvature.tolist() + plan.accel.tolist())) < HUGE
    )


def _positive(*values: float, high: float = HUGE) -> bool:
    return min(values) > TINY and max(values) <= high
