"""Make the world that a scenario is set in. Each kind's libraries load only when it is needed."""

from pathlib import Path

from beampilot_core.errors import InputError
from beampilot_simulator.road import Road
from beampilot_simulator.road_world import RoadWorld
from beampilot_simulator.scenario import Scenario, StoryScenario
from beampilot_simulator.world import World


def in_town(scenario: Scenario) -> bool:
    """Return whether SUMO plays it. Lane keeping on OpenDRIVE needs only the file's own lanes."""
    if scenario.map is None:
        return False
    return bool(scenario.trip) or ".xodr" not in map(str.lower, Path(scenario.map).suffixes)


def make_road(scenario: Scenario) -> Road:
    """Return the road that our car starts on."""
    if isinstance(scenario, StoryScenario):
        return scenario.story.road()
    if scenario.road is not None:
        return Road(scenario.road)
    if in_town(scenario):
        return make_world(scenario).road
    from beampilot_simulator.opendrive import lane_road, read_opendrive

    assert scenario.map is not None and scenario.ego.at is not None
    road = lane_road(read_opendrive(Path(scenario.map)), scenario.ego.at)
    if scenario.keep not in (None, road.layout.keep):
        raise InputError(f"keep is {scenario.keep}, but the map's traffic keeps {road.layout.keep}")
    return road


def make_world(scenario: Scenario) -> World:
    if isinstance(scenario, StoryScenario):
        from beampilot_simulator.story_world import StoryWorld

        return StoryWorld(scenario)
    if not in_town(scenario):
        return RoadWorld(scenario, make_road(scenario))
    from beampilot_simulator.town.world import TownWorld, make_town

    return TownWorld(scenario, make_town(scenario))
