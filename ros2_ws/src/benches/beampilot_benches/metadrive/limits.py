"""What a scenario may ask for that MetaDrive does not have."""

from collections.abc import Iterator

from beampilot_benches.metadrive.scenery import MODELS
from beampilot_core.errors import InputError
from beampilot_simulator.road_layout import RoadLayout
from beampilot_simulator.road_users import kind_named
from beampilot_simulator.scenario import Scenario

MAX_NAMED = 6


def check_playable(scenario: Scenario) -> None:
    if scenario.road is None:
        raise InputError("--via metadrive drives only a `road`, not a `map`")
    # Without a camera nothing is drawn.
    if "camera" in scenario.ego.sensors and (lacking := [*_sights(scenario, scenario.road)]):
        more = f", and {len(lacking) - MAX_NAMED} more" * (len(lacking) > MAX_NAMED)
        raise InputError(f"MetaDrive has no {', no '.join(lacking[:MAX_NAMED])}{more}")


def _sights(scenario: Scenario, road: RoadLayout) -> Iterator[str]:
    if scenario.light != "day":
        yield f"{scenario.light} (light)"
    if scenario.weather != "clear":
        yield f"{scenario.weather} (weather)"
    if scenario.visibility is not None:
        yield "fog (visibility)"
    if road.side_roads:
        yield "side roads (road.side_roads)"
    if scenario.road_users.cyclists:
        yield "cyclists (road_users.cyclists)"
    for number, actor in enumerate(scenario.actors):
        if kind_named(actor.kind) not in MODELS:
            yield f"{actor.kind} (actors[{number}].kind)"
    for number, obstacle in enumerate(scenario.obstacles):
        if obstacle.above:
            yield f"bridges or signs (obstacles[{number}].above)"
