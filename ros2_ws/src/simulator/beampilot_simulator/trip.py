"""The scenario keys that route mode adds: the trip, what stands in its way, and the fuel."""

from collections.abc import Iterable
from dataclasses import dataclass

from beampilot_core.errors import InputError
from beampilot_core.settings import setting

Place = tuple[float, ...]  # x and y, and z where roads lie over one another
Point = tuple[float, float, float]

MAX_PLACES = 100
MAX_COORDINATE = 1e8  # m
MAX_OFF_ROAD = 200.0  # m; the game finds no road for a place that is further from one


@dataclass(frozen=True)
class Trip:
    distance: float | None = setting(
        None, unit="m", low=1.0, high=500e3,
        doc="Along a `road`. On a `map`, seeded ends about that far apart by road.",
    )  # fmt: skip
    from_: Place | None = setting(
        None, doc="On a `map`, [x, y] or [x, y, z]. The car starts in the nearest lane's centre."
    )
    to: Place | None = setting(None, doc="Instead of `distance`: where the car's centre is to end.")
    stops: tuple[Place, ...] = setting((), doc=f"Up to {MAX_PLACES} places to stop at on the way.")
    keep_going: bool = setting(False, doc="The drive goes on when the trip has ended.")


@dataclass(frozen=True)
class Obstacle:
    at: Place | None = setting(None, doc="The middle of its footprint.")
    gap: float | None = setting(
        None, unit="m", low=-500e3, high=500e3, doc="Or as an actor's `gap`."
    )
    lane: int = setting(0, low=0, high=15, doc="With `gap`.")
    offset: float = setting(
        0.0, unit="m", low=-50.0, high=50.0, doc="With `gap`: left of that lane's centre."
    )
    length: float = setting(0.5, unit="m", low=0.05, high=1000.0, doc="Along the nearest lane.")
    width: float = setting(3.0, unit="m", low=0.05, high=1000.0, doc="Across it.")
    height: float = setting(
        1.0, unit="m", low=0.01, high=100.0, doc="A car clears a step of up to 0.15 m."
    )
    above: float = setting(
        0.0, unit="m", low=0.0, high=100.0, doc="From the ground to its underside."
    )
    turn_deg: float = setting(0.0, low=-180.0, high=180.0, doc="Left of the lane's direction.")


@dataclass(frozen=True)
class Fuel:
    level: float = setting(1.0, low=0.0, high=1.0, doc="At the start.")
    range: float = setting(600e3, unit="m", low=100.0, high=5e6, doc="On a full tank.")
    stations: tuple[Place, ...] = setting((), doc=f"Up to {MAX_PLACES} places that sell fuel.")


def check_trip(trip: Trip, on_map: bool) -> None:
    if (trip.distance is None) == (trip.to is None):
        raise InputError("trip needs exactly one of: distance, to")
    if trip.from_ is not None and not on_map:
        raise InputError("trip.from needs a map; on a road the car starts at the origin")
    if trip.from_ is None and trip.to is not None and on_map:
        raise InputError("trip.to needs trip.from on a map")
    check_place(trip.from_, "trip.from")
    check_place(trip.to, "trip.to")
    check_places(trip.stops, "trip.stops")


def check_places(places: Iterable[Place], where: str) -> None:
    for index, place in enumerate(places):
        if index == MAX_PLACES:
            raise InputError(f"{where} has more than the limit of {MAX_PLACES} places")
        check_place(place, f"{where}[{index}]")


def check_place(place: Place | None, where: str) -> None:
    if place is None:
        return
    if len(place) not in (2, 3):
        raise InputError(f"{where} must be [x, y] or [x, y, z]")
    if max(map(abs, place)) > MAX_COORDINATE:
        raise InputError(f"{where} is further out than the limit of {MAX_COORDINATE:g} m")


def check_near_road(distance: float, where: str) -> None:
    if distance > MAX_OFF_ROAD:
        raise InputError(
            f"{where} is off the map: {distance:.0f} m from the nearest road,"
            f" and the limit is {MAX_OFF_ROAD:.0f} m"
        )
