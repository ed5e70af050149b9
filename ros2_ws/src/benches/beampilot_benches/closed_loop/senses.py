"""What the recorded camera and radar would have reported from where the car is now."""

import dataclasses
import math

import numpy as np

from beampilot_benches.closed_loop.moments import Moment, Pose
from beampilot_core import msgs
from beampilot_core.lanes import lane_sides
from beampilot_core.stamps import seconds


def road_seen(moment: Moment, car: Pose, stamped: msgs.Header) -> msgs.ModelOutput:
    """Return the moment's lines, edges and path, with the model's errors in them."""
    model, forward = moment.model, moment.mount.forward
    old = moment.pose(moment.time).moved(forward).seen_from(car.moved(forward))
    cos, sin = math.cos(old.yaw), math.sin(old.yaw)

    def moved(curve: msgs.Curve) -> msgs.Curve:
        x, y = old.x + curve.x * cos - curve.y * sin, old.y + curve.x * sin + curve.y * cos
        return dataclasses.replace(curve, x=x.astype(np.float32), y=y.astype(np.float32))

    seen = dataclasses.replace(
        model,
        header=stamped,
        lane_lines=[*map(moved, model.lane_lines)],
        road_edges=[*map(moved, model.road_edges)],
        path=moved(model.path),
        leads=[],
        objects=[],
    )
    if (sides := lane_sides(seen, 0.0)) and sides[0] * sides[1] > 0:
        _name_next_lane(seen, math.copysign(sides[0] - sides[1], -sides[0]))
    return seen


def _name_next_lane(model: msgs.ModelOutput, shift: float) -> None:
    """A model reports the lane that its camera is in, which is now `shift` metres to the left."""

    def beside(curve: msgs.Curve, probability: float) -> msgs.Curve:
        return dataclasses.replace(curve, y=curve.y + np.float32(shift), probability=probability)

    lines = model.lane_lines
    if shift > 0:
        model.lane_lines = [beside(lines[0], 0.0), *lines[:-1]]
    else:
        model.lane_lines = [*lines[1:], beside(lines[-1], 0.0)]
    model.path = beside(model.path, model.path.probability)


def leads_seen(moment: Moment, time: float, car: Pose) -> list[msgs.ModelLead]:
    forward, leads = moment.mount.forward, []
    camera = moment.pose(moment.time).moved(forward)
    for lead in moment.model.leads:
        # Its own speed is barely known, so it keeps pace for the few milliseconds.
        run = moment.motion.speed * (time - moment.time)
        at = camera.moved(lead.x + run, lead.y).seen_from(car.moved(forward))
        probability = lead.probability if at.x > 0 else 0.0
        leads.append(dataclasses.replace(lead, x=at.x, y=at.y, probability=probability))
    return leads


def objects_seen(moment: Moment, time: float, car: Pose) -> list[msgs.Detection]:
    forward, dt, objects = moment.mount.forward, time - moment.time, []
    camera = moment.pose(moment.time).moved(forward)
    for box in moment.model.objects:
        at = camera.moved(box.x + box.vx * dt, box.y + box.vy * dt).seen_from(car.moved(forward))
        vx, vy, _ = Pose(0.0, 0.0, at.yaw).moved(box.vx, box.vy)
        if at.x > 0:
            yaw = box.yaw + at.yaw
            objects.append(dataclasses.replace(box, x=at.x, y=at.y, yaw=yaw, vx=vx, vy=vy))
    return objects


def tracks_seen(moment: Moment, time: float, car: Pose, speed: float) -> list[msgs.RadarTrack]:
    assert moment.radar is not None
    scanned, tracks = seconds(moment.radar.header.stamp), []
    radar, dt = moment.pose(scanned), time - scanned
    for track in moment.radar.tracks:
        along, across = track.relative_speed + moment.motion.speed, track.side_speed
        at = radar.moved(track.x + along * dt, track.y + across * dt).seen_from(car)
        velocity = Pose(0.0, 0.0, at.yaw).moved(along, across)
        if at.x > 0:
            moved = dataclasses.replace(track, x=at.x, y=at.y, yaw=track.yaw + at.yaw)
            moved.relative_speed = velocity.x - speed
            moved.side_speed = velocity.y if track.has_side_speed else 0.0
            tracks.append(moved)
    return tracks
