"""Turn an order into the message that the planner follows."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_navigation.situation import Order, Situation
from beampilot_navigation.stretch import Stretch

RUN_OUT = np.arange(4.0, 25.0, 4.0)  # m past a path's end, for the planner's horizon


def guide(header: msgs.Header, trip: int, order: Order, now: Situation) -> msgs.Guidance:
    guidance = msgs.Guidance(
        header, trip, leads=order.leads, gearbox=order.gearbox, evading=order.evading
    )
    if order.path is None:
        guidance.distances, guidance.curvature = RUN_OUT - RUN_OUT[0], 0 * RUN_OUT
        guidance.curvature += now.yaw_rate / now.speed if now.speed > 1.0 else 0.0
        guidance.speed_limit = np.full(len(RUN_OUT), abs(now.speed) + 1.0)
        guidance.stop = now.braking_distance(now.limits.decel) * (abs(now.speed) > 1.0)
        return guidance
    reverse = order.gearbox.gear == msgs.Gearbox.REVERSE
    station, left, heading = order.path.locate(now.pose.x, now.pose.y, order.station)
    ahead = Stretch(now, order.path, station, order.speed_limit, reverse)
    guidance.offset = -left
    guidance.heading = math.remainder(heading - now.pose.yaw - math.pi * reverse, math.tau)
    guidance.distances = np.append(ahead.distances, ahead.distances[-1] + RUN_OUT)
    guidance.curvature = np.append(ahead.path.curvature, 0 * RUN_OUT + ahead.path.curvature[-1])
    guidance.speed_limit = np.append(ahead.speed_limit, 0 * RUN_OUT + ahead.speed_limit[-1])
    guidance.stop = ahead.distance_to(order.stop)
    return guidance
