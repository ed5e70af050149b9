"""Drive one leg of a manoeuvre, forward or in reverse, watching the way all the while."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import free_run
from beampilot_navigation.manoeuvres.search import Leg
from beampilot_navigation.ray_scanner import RayScanner
from beampilot_navigation.situation import Order, Script, Situation, footprints
from beampilot_navigation.stretch import Stretch

REVERSE_SPEED, BEND_SPEED = 1.2, 1.8  # m/s
SETTLE_TIME = 1.2  # s at rest in the new gear, for the wheels to turn
MARGIN, STOP_SHORT = 0.1, 0.3  # m
FORESIGHT = (0.0, 1.0, 2.0, 3.0)  # s at which a moving vehicle counts as being in the way
THERE, ASTRAY = 0.22, 0.8  # m from the leg's end; m beside it
PATIENCE = 10.0  # s without getting on


def drive(
    leg: Leg, latest: Callable[[], Situation], scanner: RayScanner, state: int, reason: str
) -> Script[bool]:
    """Return whether the car got to the leg's end."""
    path, gear = leg.path, msgs.Gearbox.REVERSE if leg.reverse else msgs.Gearbox.DRIVE
    station, furthest, progressed, shifted = 0.0, 0.0, latest().time, math.inf
    top = REVERSE_SPEED if leg.reverse else latest().settings.approach_speed
    limit = np.where(abs(path.curvature) > 0.02, min(top, BEND_SPEED), top)
    while True:
        now = latest()
        station, aside, _ = path.locate(now.pose.x, now.pose.y, station)
        path = dataclasses.replace(path, z=now.heights(path.x, path.y))  # no map has them
        ahead = Stretch(now, path, station, limit, leg.reverse)
        if now.gearbox.gear == gear and not now.gearbox.parking_brake:
            shifted = min(shifted, now.time)
        run = min(scanner.scan(now, ahead), _among_vehicles(now, ahead)) - STOP_SHORT
        failed = abs(aside) > ASTRAY or now.time - progressed > PATIENCE
        if now.at_rest and (failed or path.length - station < THERE):
            return not failed
        if station > furthest + 0.2:
            furthest, progressed = station, now.time
        ready = now.time - shifted > SETTLE_TIME and not failed
        stop = min(path.length, station + run) if ready else station
        order = Order(state, reason, path, station, stop, limit, gearbox=msgs.Gearbox(gear))
        here = path.index(station)
        turn, bend = path.heading[-1] - path.heading[here], path.curvature[here]
        if not leg.reverse and abs(turn) + abs(bend) > 0.05:
            order.blinker = int(np.sign(bend or turn))
        yield order


def _among_vehicles(now: Situation, ahead: Stretch) -> float:
    if not now.vehicles:
        return math.inf
    boxes, speed = footprints(now.vehicles), np.array([[v.speed] for v in now.vehicles])
    later = (boxes.advanced(speed * time) for time in FORESIGHT[: None if speed.any() else 1])
    return float(min(free_run(ahead.boxes, ahead.distances, each, MARGIN).min() for each in later))
