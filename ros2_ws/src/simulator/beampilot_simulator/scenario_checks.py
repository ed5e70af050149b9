"""The checks of a scenario that span several of its keys."""

import dataclasses
from typing import TYPE_CHECKING

from beampilot_core.errors import InputError
from beampilot_simulator.road_layout import RoadLayout
from beampilot_simulator.summary import check_expectations
from beampilot_simulator.trip import check_place, check_places, check_trip

if TYPE_CHECKING:
    from beampilot_simulator.scenario import Scenario

MAX_ROAD_LENGTH = 500e3  # m


def check_scenario(scenario: "Scenario") -> None:
    if (scenario.road is None) == (scenario.map is None):
        raise InputError("either road or map is required, and not both")
    if ("camera" in scenario.ego.sensors) == ("truth" in scenario.ego.sensors):
        raise InputError("ego.sensors needs either camera or truth, to see the lanes")
    if scenario.road is not None:
        _check_on_road(scenario, scenario.road)
    else:
        _check_on_map(scenario)
    if scenario.trip:
        check_trip(scenario.trip, scenario.map is not None)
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


def _check_on_map(scenario: "Scenario") -> None:
    road_keys = {
        "actors": scenario.actors,
        "ego.lane": scenario.ego.lane,
        "an obstacle's gap": any(obstacle.gap is not None for obstacle in scenario.obstacles),
    }
    for key, given in road_keys.items():
        if given:
            raise InputError(f"{key} needs a road, not a map")


def _check_on_road(scenario: "Scenario", road: RoadLayout) -> None:
    _check_road(road)
    if scenario.keep:
        raise InputError("keep is for a map; a road has road.keep")
    _check_lane(scenario.ego.lane, road.lanes, "ego.lane")
    for index, actor in enumerate(scenario.actors):
        _check_lane(actor.lane, road.all_lanes, f"actors[{index}].lane")
        for number, action in enumerate(actor.actions):
            where = f"actors[{index}].actions[{number}]"
            _check_one_of(action, ("speed", "lane"), where)
            _check_lane(action.lane or 0, road.all_lanes, f"{where}.lane")
    for index, obstacle in enumerate(scenario.obstacles):
        _check_lane(obstacle.lane, road.all_lanes, f"obstacles[{index}].lane")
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
            lanes_inside = road.all_lanes if segment.radius * road.lane_step > 0 else 1
            if abs(segment.radius) < (tightest := lanes_inside * road.lane_width):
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
