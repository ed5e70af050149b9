"""A snapshot as the page wants it: plain data, with everything around the car in base_link."""

import functools
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.client import Parameter
from beampilot_core.daemon import HEALTH_PERIOD, RATE_KEY, stack_drives
from beampilot_core.trip_states import TRIP_STATES
from beampilot_hud.console.controls import lock_on
from beampilot_hud.console.snapshot import Snapshot
from beampilot_hud.readings import situation

Data = dict[str, Any]

SILENT = 3 * HEALTH_PERIOD  # s without a report
# Each with its unit. VehicleInfo has the same fields, for the values that learning starts from.
LEARNED = {
    "steer_ratio": "",
    "understeer": "rad per m/s²",
    "angle_offset": "rad",
    "steer_lag": "s",
    "torque_gain": "m/s²",
    "torque_friction": "",
    "throttle_gain": "m/s²",
    "brake_gain": "m/s²",
    "resistance": "m/s²",
}


@functools.lru_cache(maxsize=1)  # every browser gets the same
def state(snapshot: Snapshot) -> Data:
    """Return what moves with the car. A part is None when its source is absent or stale."""
    status, info = snapshot.fresh(topics.STATUS), snapshot.latest(topics.VEHICLE_INFO)
    roads, route = snapshot.latest(topics.ROADS), snapshot.latest(topics.ROUTE)
    car = snapshot.fresh(topics.CAR_STATE)
    word, _, alert = situation(status, car)
    if alert is None and status and status.state == status.OFF and status.gates:
        alert = status.gates[0]
    return {
        "time": snapshot.now,
        "simulated": snapshot.simulated,
        "driving": stack_drives(snapshot.latest(topics.STATUS)),
        "situation": word,
        "alert": alert and _fields(alert, "level", "text", "remedy"),
        "status": status and _fields(status, "state", "set_speed"),
        "blinker": car and car.blinker.side,
        "car": info and _fields(info, "name", "length", "width"),
        "scene": _scene(snapshot),
        "trip": _trip(snapshot),
        # The page fetches each of these when its number changes.
        "roads": roads and id(roads),
        "route": route and route.id,
    }


def health(snapshot: Snapshot) -> Data:
    """Return what changes slowly."""
    learned, info = snapshot.fresh(topics.LEARNED), snapshot.latest(topics.VEHICLE_INFO)
    calibration, mount = snapshot.latest(topics.CALIBRATION), snapshot.latest(topics.CAMERA_MOUNT)
    angles = ("height", "pitch", "yaw")
    return {
        "nodes": [_node(*report) for _, report in sorted(snapshot.reports.items())],
        "learned": learned and list(_learned(learned, info)),
        "calibration": calibration and _fields(calibration, "state", "progress", *angles),
        "mount": mount and _fields(mount, *angles),
        "settings": {node: json.loads(each.values) for node, each in snapshot.settings.items()},
    }


def declarations(parameters: Mapping[str, Parameter]) -> list[Data]:
    return [
        _fields(about, "name", "doc", "unit", "low", "high", "default", "choices", "disengaged")
        | {"value": value, "whole": about.kind is int, "lock": lock_on(about)}
        for about, value in parameters.values()
    ]


# Maps go as little-endian doubles. JSON of a large one would keep the interpreter from control.


def road_bytes(roads: msgs.RoadGraph) -> bytes:
    """Return x, y and z of each edge's two ends, and its width."""
    ends = (roads.in_position.reshape(-1, 3), roads.out_position.reshape(-1, 3))
    return np.column_stack((*ends, roads.in_radius + roads.out_radius)).astype("<f8").tobytes()


def route_bytes(route: msgs.Route) -> bytes:
    """Return x and y for each metre up to the route's end."""
    return np.column_stack((route.x, route.y))[: round(route.end) + 1].astype("<f8").tobytes()


def _fields(source: object, *names: str) -> Data:
    return {name: getattr(source, name) for name in names}


def _scene(snapshot: Snapshot) -> Data:
    model = snapshot.fresh(topics.MODEL) or msgs.ModelOutput()
    forward = (snapshot.latest(topics.CAMERA_MOUNT) or msgs.CameraMount()).forward
    plan, blind = snapshot.fresh(topics.PLAN), snapshot.fresh(topics.BLIND_SPOTS)
    leads = (snapshot.fresh(topics.LEADS) or msgs.Leads()).leads
    tracks = (snapshot.fresh(topics.RADAR) or msgs.RadarTracks()).tracks
    return {
        "lanes": [_curve(line, forward) for line in model.lane_lines],
        "edges": [_curve(edge, forward) for edge in model.road_edges],
        "path": plan and _curve(plan.path, 0.0),
        "leads": [_fields(lead, "x", "y", "gap") for lead in leads],
        "radar": [_fields(track, "x", "y") for track in tracks],
        "blind": blind and _fields(blind, "left", "right"),
    }


def _curve(curve: msgs.Curve, forward: float) -> Data:
    points = np.column_stack((curve.x + forward, curve.y)).astype(float).round(2)
    return {"points": points.tolist(), "probability": curve.probability}


def _trip(snapshot: Snapshot) -> Data | None:
    if (trip := snapshot.fresh(topics.TRIP)) is None:
        return None
    under_way, odometry = trip.state != trip.OFF, snapshot.fresh(topics.POSE)
    pose = odometry.pose.pose if odometry else None
    # Boxes are shown only while the navigator drives by them: the rest of the stack has none.
    nearby = (snapshot.fresh(topics.NEARBY) if under_way else None) or msgs.NearbyVehicles()
    signals = (snapshot.fresh(topics.SIGNALS) or msgs.TrafficSignals()).signals
    return _fields(trip, "reason", "remaining", "speed_limit") | {
        "under_way": under_way,
        "paused": trip.state == trip.PAUSED,
        "state": TRIP_STATES[trip.state] if trip.trip else "no trip yet",
        "goal": _fields(trip.goal, "x", "y"),
        "pose": pose
        and _fields(pose.position, "x", "y") | {"yaw": frames.angles(pose.orientation)[2]},
        "vehicles": [_fields(box, "x", "y", "yaw", "length", "width") for box in nearby.vehicles],
        "signals": [_fields(signal, "x", "y", "action") for signal in signals],
    }


def _node(age: float, status: msgs.DiagnosticStatus) -> Data:
    values = {pair.key: pair.value for pair in status.values}
    rates = {k.removeprefix(RATE_KEY): v for k, v in values.items() if k.startswith(RATE_KEY)}
    silent = age > SILENT
    return {
        "name": status.name,
        "level": status.STALE if silent else status.level,
        "message": f"silent for {math.floor(age)} s" if silent else status.message,
        "rates": {} if silent else rates,
        "values": {key: value for key, value in values.items() if not key.startswith(RATE_KEY)},
    }


def _learned(learned: msgs.LearnedValues, info: msgs.VehicleInfo | None) -> Iterator[Data]:
    for name, unit in LEARNED.items():
        value, nominal = getattr(learned, name), getattr(info, name, None)
        if value or nominal != 0:  # or the car has no such thing
            yield {"name": name, "unit": unit, "value": value, "nominal": nominal}
