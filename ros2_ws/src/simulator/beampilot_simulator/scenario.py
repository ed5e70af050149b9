"""Scenario files: their keys and limits, and where they are found."""

import dataclasses
import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from beampilot_core.errors import InputError, nearest, unknown
from beampilot_core.files import read_text, user_path
from beampilot_core.settings import build, setting
from beampilot_core.yaml_text import parse_yaml
from beampilot_simulator.actor_script import DAY, MAX_ROAD_LENGTH, Actor
from beampilot_simulator.road_layout import HIGH_FRICTION, LOW_FRICTION, RoadLayout
from beampilot_simulator.road_users import RoadUsers
from beampilot_simulator.scenario_checks import check_scenario, check_sensors
from beampilot_simulator.trip import Fuel, Obstacle, Place, Trip
from beampilot_simulator.vehicles import VEHICLES, VehicleSpec
from beampilot_simulator.weather import DRY, FOG, WET

if TYPE_CHECKING:
    from beampilot_simulator.openscenario import Story

BUNDLED = Path(__file__).parent / "scenarios"
DEFAULT_SCENARIO = "motorway"
MAX_SEED = 2**32 - 1
BERLIN = "berlin"
DEFAULT_TRIP = Trip(distance=1000.0)
STORY_SUFFIX, LONGEST_STORY = ".xosc", 7200.0  # s


@dataclass(frozen=True)
class CameraError:
    pitch_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive looks down.")
    yaw_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive looks left.")


@dataclass(frozen=True)
class Ego:
    vehicle: Literal["sedan", "sports", "bus", "k7"] = setting("sedan", doc="The car.")
    profile: str = setting("balanced", doc="The planner's driving profile.")
    lane: int = setting(
        0, low=0, high=7, doc="The car starts here, level with the origin, engaged."
    )
    speed: float = setting(0.0, unit="m/s", low=0.0, high=70.0, doc="At the start.")
    set_speed: float | None = setting(
        None, unit="m/s", low=0.0, high=70.0, doc="The speed limit if absent."
    )
    sensors: tuple[Literal["camera", "radar", "truth"], ...] = setting(
        ("camera", "radar"), doc="`truth`, in place of `camera`, gives ideal lanes and objects."
    )
    steer_lag: float | None = setting(
        None, unit="s", low=0.0, high=2.0, doc="Total steering delay, unknown to the stack."
    )
    steer_ratio_error: float = setting(
        0.0, low=-0.75, high=3.0, doc="The true ratio's excess as a fraction, unknown to the stack."
    )
    camera_error: CameraError = setting(CameraError(), doc="Mounting, unknown to the stack.")
    at: Place | None = setting(
        None, doc="On a `map`, [x, y] to start from. With no `trip`, the car keeps that lane."
    )
    driven_by: Literal["stack", "robot", "reference"] = setting(
        "stack",
        doc="`robot` holds its lane and speed, and `reference` is UN R157's careful driver."
        " The stack then only watches, and may brake in an emergency.",
    )


@dataclass(frozen=True)
class Event:
    at: float = setting(unit="s", low=0.0, high=DAY, doc="When. One of the other keys says what.")
    blinker: Literal["left", "right", "none"] | None = setting(None, doc="The driver signals.")
    nudge: Literal["left", "right"] | None = setting(
        None, doc="A light push on the wheel for 0.5 s, which confirms a lane change in the `k7`."
    )
    set_speed: float | None = setting(None, unit="m/s", low=0.0, high=70.0, doc="A new set speed.")
    brake: float | bool | None = setting(
        None, unit="m/s^2", low=0.0, high=12.0, doc="The driver brakes; true is 3, false lets go."
    )
    accelerate: float | bool | None = setting(
        None, low=0.0, high=1.0, doc="The driver's accelerator; true is a kick-down, false lets go."
    )
    grab_wheel: float | bool | None = setting(
        None, unit="rad", low=-10.0, high=10.0,
        doc="The driver turns the wheel by this much; true holds it, false lets go.",
    )  # fmt: skip
    cancel: bool | None = setting(None, doc="The driver presses cancel.")
    engage: bool | None = setting(None, doc="The driver presses engage.")
    trip: bool | None = setting(None, doc="The driver asks for the scenario's trip again.")
    stall: str | None = setting(None, doc="This node freezes for good. `leads` means `tracker`.")

    @property
    def stalled_node(self) -> str | None:
        return "tracker" if self.stall == "leads" else self.stall


@dataclass(frozen=True)
class Scenario:
    road: RoadLayout | None = setting(
        None, doc=f"Up to {MAX_ROAD_LENGTH / 1000:g} km in all. Either it or `map` is required."
    )
    map: str | None = setting(
        None, doc="`berlin`, or a SUMO, OpenDRIVE or OpenStreetMap file, relative to this one."
    )
    keep: Literal["right", "left"] | None = setting(
        None, doc="The side that traffic keeps to on a `map` whose file does not say."
    )
    description: str = setting("", doc="What the drive is for.")
    duration: float = setting(
        60.0,
        unit="s",
        low=0.1,
        high=DAY,
        doc="A collision ends it, as does the end of the road or trip.",
    )
    seed: int = setting(0, low=0, high=MAX_SEED, doc="For noise, scenery and traffic.")
    light: Literal["day", "dusk", "night"] = setting("day", doc="The time of day.")
    weather: Literal["clear", "rain", "fog"] = setting("clear", doc="Rain also lowers the grip.")
    visibility: float | None = setting(
        None, unit="m", low=10.0, high=1e5, doc=f"Fog, by how far one sees. `fog` alone is {FOG:g}."
    )
    friction: float | None = setting(
        None, low=LOW_FRICTION, high=HIGH_FRICTION,
        doc=f"Wherever the road has none of its own. If absent {DRY:g}, or {WET:g} in rain.",
    )  # fmt: skip
    ego: Ego = setting(Ego(), doc="Our car.")
    actors: tuple[Actor, ...] = setting((), low=0, high=1000, doc="Scripted road users.")
    traffic: int = setting(0, low=0, high=200, doc="Cars that drive on their own around ours.")
    road_users: RoadUsers = setting(RoadUsers(), doc="How many others are kept around us too.")
    trip: Trip | None = setting(None, doc="Route mode. A `map` with no `ego.at` gets 1,000 m.")
    obstacles: tuple[Obstacle, ...] = setting(
        (), low=0, high=1000, doc="Walls, barriers and steps, which radar and a trip's rays reveal."
    )
    fuel: Fuel = setting(Fuel(), doc="On a trip. An empty tank stops the engine.")
    events: tuple[Event, ...] = setting(
        (), low=0, high=1000, doc="The driver's doings, and faults."
    )
    expect: dict[str, Any] | None = setting(None, doc="Summary key to a value, or to min and max.")

    @property
    def vehicle(self) -> VehicleSpec:
        return VEHICLES[self.ego.vehicle]

    @property
    def grip(self) -> float:
        return self.friction or (WET if self.weather == "rain" else DRY)

    @property
    def sight(self) -> float:
        """The metres that the air lets one see."""
        return self.visibility or (FOG if self.weather == "fog" else math.inf)


@dataclass(frozen=True, kw_only=True)
class StoryScenario(Scenario):
    """One from an OpenSCENARIO file, whose story takes the place of road, actors and events."""

    story: "Story"

    @property
    def vehicle(self) -> VehicleSpec:
        ego = self.story.ego
        size = ego.length, ego.width, ego.height, ego.wheelbase, ego.rear_axle
        return super().vehicle.resized(*size)


@dataclass(frozen=True)
class ScenarioSettings:
    """How each of the simulator's nodes is told which scenario to play."""

    scenario: str = setting(DEFAULT_SCENARIO, fixed=True, doc="A bundled scenario, or a file.")
    seed: int = setting(-1, low=-1, high=MAX_SEED, fixed=True, doc="-1 takes the scenario's own.")
    vehicle: Literal["scenario", "sedan", "sports", "bus", "k7"] = setting(
        "scenario", fixed=True, doc="Another car than the scenario's own."
    )
    map: str = setting("", fixed=True, doc="A map to take the place of the scenario's own.")
    sensors: str = setting("", fixed=True, doc="Instead of the scenario's own, as camera,radar.")
    driver: Literal["stack", "reference", "none"] = setting(
        "stack", fixed=True, doc="Who drives instead of the stack. `none` holds path and speed."
    )
    parameters: str = setting("{}", fixed=True, doc="Of an OpenSCENARIO file, as a JSON object.")
    level: bool = setting(False, fixed=True, doc="Take the hills and the bank out of a `road`.")

    def load(self) -> Scenario:
        scenario = load_scenario(self.scenario, _parameters(self.parameters))
        ego = scenario.ego
        if self.vehicle != "scenario":
            ego = dataclasses.replace(ego, vehicle=self.vehicle)
        if self.sensors:
            names = self.sensors.replace(",", " ").split()
            ego = dataclasses.replace(ego, sensors=build(Ego, {"sensors": names}, "").sensors)
            check_sensors(ego.sensors, "sensors")
        if self.driver != "stack":
            if scenario.trip:
                raise InputError(f"{self.scenario} is a trip, which only the stack can drive")
            ego = dataclasses.replace(
                ego, driven_by="robot" if self.driver == "none" else self.driver
            )
        scenario = dataclasses.replace(scenario, ego=ego)
        if self.level and (road := scenario.road):
            flat = (dataclasses.replace(s, grade_deg=0.0, bank_deg=0.0) for s in road.segments)
            road = dataclasses.replace(road, segments=tuple(flat))
            scenario = dataclasses.replace(scenario, road=road)
        if self.map:
            if scenario.map is None:
                raise InputError(f"{self.scenario} is set on a road, so it has no map to replace")
            scenario = dataclasses.replace(scenario, map=_find_map(self.map, Path.cwd()))
        return scenario if self.seed < 0 else dataclasses.replace(scenario, seed=self.seed)


def bundled_scenarios() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def find_scenario(name_or_path: str) -> Path:
    path = user_path(name_or_path)
    is_name = not path.suffix or path.stem in bundled_scenarios()
    if path.name != name_or_path or path.is_file() or not is_name:
        return path
    if name_or_path not in bundled_scenarios():
        raise unknown("scenario", name_or_path, bundled_scenarios())
    return BUNDLED / f"{name_or_path}.yaml"


def is_story(path: Path) -> bool:
    return path.suffix.lower() == STORY_SUFFIX


def load_scenario(name_or_path: str, parameters: dict[str, str] | None = None) -> Scenario:
    path = find_scenario(name_or_path)
    if is_story(path):
        return _from_story(path, parameters or {})
    if parameters:
        raise InputError(f"{name_or_path} has no parameters: only OpenSCENARIO files do")
    return _parsed(read_text(path), path, path.absolute().parent)


def _parameters(text: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError('parameters must be a JSON object, such as {"Speed": "20"}') from error


def _from_story(path: Path, parameters: dict[str, str]) -> StoryScenario:
    from beampilot_simulator.openscenario import is_variation, load_story, read_variation

    if is_variation(path):
        variation = read_variation(path)
        if missing := sorted(variation.varied() - parameters.keys()):
            choice = f"choose a case with --param for: {', '.join(missing)}"
            raise InputError(f"{path} is a variation: give it to `evaluate`, or {choice}")
        path, parameters = variation.scenario, variation.cases(1)[0] | parameters
    story = load_story(path, parameters)
    return StoryScenario(
        story=story,
        description=story.description,
        duration=LONGEST_STORY,
        light=story.light,
        weather=story.weather,
        visibility=story.visibility,
        friction=story.friction,
        ego=Ego(speed=story.ego.speed),
    )


@functools.lru_cache(maxsize=1)  # several nodes load it, and a long road takes seconds to parse
def _parsed(text: str, path: Path, folder: Path) -> Scenario:
    values = parse_yaml(text, path)
    try:
        return parse_scenario(values, folder)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def parse_scenario(values: object, folder: Path = Path()) -> Scenario:
    """Return a checked scenario, in which a map's file is found from `folder`."""
    scenario = _build(values)
    if scenario.map is not None and scenario.trip is None and scenario.ego.at is None:
        scenario = dataclasses.replace(scenario, trip=DEFAULT_TRIP)
    if scenario.trip and scenario.ego.at and not scenario.trip.from_:
        trip = dataclasses.replace(scenario.trip, from_=scenario.ego.at)
        scenario = dataclasses.replace(scenario, trip=trip)
    check_scenario(scenario)
    if scenario.map is not None:
        scenario = dataclasses.replace(scenario, map=_find_map(scenario.map, folder))
    return scenario


def _build(values: object) -> Scenario:
    """Fill the dataclasses, in which `trip.from` is `from_` because Python keeps that word."""
    if isinstance(values, dict) and isinstance(trip := values.get("trip"), dict):
        values = {**values, "trip": {"from_" if k == "from" else k: v for k, v in trip.items()}}
    try:
        return build(Scenario, values, "")
    except InputError as error:
        raise InputError(str(error).replace("trip.from_", "trip.from")) from None


def _find_map(name: str, folder: Path) -> str:
    if name == BERLIN:
        return name
    path = (folder / user_path(name)).absolute()
    if not path.suffix and nearest(name, [BERLIN]) and not path.exists():
        raise unknown("map", name, [BERLIN])
    return str(path)
