"""Turn an order into the message that the planner follows."""

import cmath
import math

import numpy as np

from beampilot_core import msgs
from beampilot_navigation.path import Path
from beampilot_navigation.situation import Order, Situation
from beampilot_navigation.stretch import Stretch

RUN_OUT = np.arange(4.0, 25.0, 4.0)  # m past a path's end, for the planner's horizon
ARC = np.arange(20.0)  # m of path for a car that is only to stop
NEVER = 1e9  # m; a message holds no infinity


def guide(header: msgs.Header, trip: int, order: Order, now: Situation) -> msgs.Guidance:
    guidance = msgs.Guidance(
        header, trip, leads=order.leads, gearbox=order.gearbox, evading=order.evading
    )
    reverse = order.gearbox.gear == msgs.Gearbox.REVERSE
    if order.path is None:
        ahead = Stretch(now, _present_arc(now, reverse), 0.0, abs(now.speed) + 1.0, reverse)
        guidance.stop = now.braking_distance(now.limits.decel) * (abs(now.speed) > 1.0)
    else:
        station, left, heading = order.path.locate(now.pose.x, now.pose.y, order.station)
        ahead = Stretch(now, order.path, station, order.speed_limit, reverse)
        guidance.offset = -left
        guidance.heading = math.remainder(heading - now.pose.yaw - math.pi * reverse, math.tau)
        guidance.stop = ahead.distance_to(order.stop)

    path, base, count = ahead.path, now.pose.ahead(now.car.centre), len(ahead.distances)
    index = np.minimum(np.arange(count + len(RUN_OUT)), count - 1)
    beyond = np.concatenate([np.zeros(count), RUN_OUT])
    rows = (ahead.distances, path.curvature, ahead.speed_limit, path.z, path.heading)
    table = np.array(rows, np.float64).take(index, axis=1)
    guidance.distances, guidance.curvature, guidance.speed_limit = table[0] + beyond, *table[1:3]
    guidance.z, guidance.headings = table[3] - base.z, table[4] - now.pose.yaw
    points = (path.x - base.x + 1j * (path.y - base.y))[index] * cmath.rect(1.0, -now.pose.yaw)
    points[count:] += RUN_OUT * cmath.rect(1.0, guidance.headings[-1])
    guidance.x, guidance.y = points.real.copy(), points.imag.copy()
    guidance.lane_offset, guidance.junction = 0 * beyond, np.zeros(len(index), np.uint8)
    if order.lane_offset is None or order.junction is None:
        guidance.manoeuvring = True
        return guidance
    guidance.lane_offset = order.lane_offset[ahead.first + index]
    guidance.lane_width = order.lane_width
    guidance.junction[:] = order.junction[ahead.first + index]
    guidance.judged = np.array(list(order.judged), np.uint32)
    guidance.judged_from = np.minimum(list(order.judged.values()), NEVER) - ahead.station
    return guidance


def _present_arc(now: Situation, reverse: bool) -> Path:
    curvature = now.yaw_rate / now.speed if now.speed > 1.0 else 0.0
    heading = now.pose.yaw + math.pi * reverse + curvature * ARC
    steps = np.exp(1j * (heading - curvature / 2)) * (ARC > 0)
    points = complex(now.pose.x, now.pose.y) + steps.cumsum()
    x, y = points.real, points.imag
    return Path(x, y, now.heights(x, y), heading, 0 * ARC + curvature)
