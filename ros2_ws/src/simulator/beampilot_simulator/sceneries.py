"""Make the renderer of the place where a scenario is set."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from beampilot_core.camera import Lens
from beampilot_simulator.camera import Look, Renderer, Roadside
from beampilot_simulator.camera.look import air_for, look_for
from beampilot_simulator.opendrive import read_opendrive
from beampilot_simulator.opendrive.scenery import network_scenery
from beampilot_simulator.scenario import Scenario, StoryScenario
from beampilot_simulator.worlds import in_town, make_world


def make_renderer(scenario: Scenario, lens: Lens) -> Renderer:
    world = make_world(scenario)  # the same as the simulator's, though it is never started
    make = partial(Renderer, lens=lens, seed=scenario.seed, obstacles=world.obstacles)
    air = air_for(scenario.light, scenario.weather, scenario.visibility)
    if in_town(scenario):
        from beampilot_simulator.town.scenery import town_scenery  # which needs SUMO
        from beampilot_simulator.town.world import TownWorld

        assert isinstance(world, TownWorld) and scenario.map
        roadside = Roadside(hills=0.02) if world.buildings else Roadside()
        return make(
            partial(town_scenery, scenario.map, world), look=Look(roadside=roadside, air=air)
        )
    if isinstance(scenario, StoryScenario):
        network = scenario.story.cast.network
    else:
        network = read_opendrive(Path(scenario.map)) if scenario.map else None
    if network is None:
        return make(world.road, look=replace(look_for(world.road.layout, "day", "clear"), air=air))
    height, end = world.car.spec.camera_height, world.road.at(world.road.length)[:2]
    return make(partial(network_scenery, network, height, end=end), look=Look(air=air))
