"""The checks of a scenario that span several of its keys."""

import dataclasses
from collections.abc import Collection
from typing import TYPE_CHECKING

from beampilot_core.errors import InputError
from beampilot_simulator.actor_script import MAX_ROAD_LENGTH, Actor
from beampilot_simulator.road_layout import RoadLayout
from beampilot_simulator.summary import check_expectations
from beampilot_simulator.trip import check_place, check_places, check_trip

if TYPE_CHECKING:
    from beampilot_simulator.scenario import Scenario


def check_scenario(scenario: "Scenario") -> None:
    if (scenario.road is None) == (scenario.map is None):
        raise InputError("either road or map is required, and not both")
    check_sensors(scenario.ego.sensors, "ego.sensors")
    check_place(scenario.ego.at, "ego.at")
    for index, actor in enumerate(scenario.actors):
        _check_actor(actor, f"actors[{index}]")
    if scenario.road is not None:
        _check_on_road(scenario, scenario.road)
    else:
        _check_on_map(scenario)
    if scenario.trip:
        check_trip(scenario.trip, scenario.map is not None)
        if scenario.ego.driven_by != "stack":
            raise InputError("ego.driven_by needs a drive with no trip")
    check_places(scenario.fuel.stations, "fuel.stations")
    for index, obstacle in enumerate(scenario.obstacles):
        _check_one_of(obstacle, ("at", "gap"), f"obstacles[{index}]")
        check_place(obstacle.at, f"obstacles[{index}].at")
    for index, event in enumerate(scenario.events):
        kinds = tuple(field.name for field in dataclasses.fields(event) if field.name != "at")
        _check_one_of(event, kinds, f"events[{index}]")
        if event.trip and not scenario.trip:
            raise InputError(f"events[{index}].trip needs a trip")
    check_expectations(scenario.expect or {}, scenario.trip is not None)


def check_sensors(sensors: Collection[str], where: str) -> None:
    if ("camera" in sensors) == ("truth" in sensors):
        raise InputError(f"{where} needs either camera or truth, to see the lanes")


def _check_actor(actor: Actor, where: str) -> None:
    if actor.path and actor.heading_deg is not None:
        raise InputError(f"{where} takes either path or heading_deg, and not both")
    for index, point in enumerate(actor.path):
        if len(point) != 2 or max(map(abs, point)) > MAX_ROAD_LENGTH:
            raise InputError(
                f"{where}.path[{index}] must be [along, left], within the road's limit"
            )
    for number, action in enumerate(actor.actions):
        _check_one_of(action, ("speed", "lane"), f"{where}.actions[{number}]")
        if action.lane is not None and (actor.path or actor.heading_deg is not None):
            raise InputError(f"{where}.actions[{number}].lane needs an actor that follows a lane")


def _check_on_map(scenario: "Scenario") -> None:
    if scenario.ego.lane:
        raise InputError("ego.lane needs a road; on a map, ego.at or trip.from chooses the lane")
    if scenario.ego.at and scenario.trip and scenario.trip.from_ != scenario.ego.at:
        raise InputError("ego.at and trip.from both say where to start; keep one")


def _check_on_road(scenario: "Scenario", road: RoadLayout) -> None:
    _check_road(road)
    if scenario.keep:
        raise InputError("keep is for a map; a road has road.keep")
    if scenario.ego.at:
        raise InputError("ego.at needs a map; on a road the car starts at the origin")
    _check_lane(scenario.ego.lane, road.lanes, "ego.lane")
    spans = [road.span(segment) for segment in road.segments]
    most = max(road.all_lanes, *(last - first for first, _, last, _ in spans))
    for index, actor in enumerate(scenario.actors):
        _check_lane(actor.lane, most, f"actors[{index}].lane")
        for number, action in enumerate(actor.actions):
            _check_lane(action.lane or 0, most, f"actors[{index}].actions[{number}].lane")
    for index, obstacle in enumerate(scenario.obstacles):
        _check_lane(obstacle.lane, most, f"obstacles[{index}].lane")
    length = sum(segment.length for segment in road.segments)
    if scenario.trip and (scenario.trip.distance or 0.0) > length:
        raise InputError(f"trip.distance is beyond the end of the road, at {length:g} m")


def _check_road(road: RoadLayout) -> None:
    if (length := sum(segment.length for segment in road.segments)) > MAX_ROAD_LENGTH:
        raise InputError(f"the road is longer than the limit of {MAX_ROAD_LENGTH:.0f} m")
    if not all(0 <= station <= length for station in road.side_roads):
        raise InputError(f"road.side_roads must be 0 to {length:g} m on this road")
    for index, segment in enumerate(road.segments):
        where = f"road.segments[{index}]"
        if segment.transition > segment.length:
            raise InputError(f"{where}.transition is longer than the segment")
        if segment.radius is not None:
            first, _, last, width = road.span(segment)
            lanes_inside = last if segment.radius * road.lane_step > 0 else max(1 - first, 1)
            if abs(segment.radius) < (tightest := lanes_inside * width):
                raise InputError(
                    f"{where}.radius must be at least {tightest:g} m either way, for the lanes to"
                    " fit; leave it out for a straight"
                )


def _check_lane(lane: int, lanes: int, where: str) -> None:
    if lane >= lanes:
        raise InputError(f"{where} must be 0 to {lanes - 1} on this road, not {lane}")


def _check_one_of(item: object, keys: tuple[str, ...], where: str) -> None:
    if sum(getattr(item, key) is not None for key in keys) != 1:
        raise InputError(f"{where} needs exactly one of: {', '.join(keys)}")
