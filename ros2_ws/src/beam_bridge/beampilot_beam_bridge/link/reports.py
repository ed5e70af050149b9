"""The mod's messages, checked in full before anything is done about them."""

from collections.abc import Callable
from dataclasses import dataclass

from beampilot_beam_bridge.link.protocol import BadPacketError, Fields, decode
from beampilot_beam_bridge.link.telemetry import MAGIC, Telemetry, parse_telemetry
from beampilot_core.arrays import Floats

BOX_WIDTH, EDGE_WIDTH, SIGNAL_WIDTH = 14, 12, 6  # numbers in a row
MAX_CHUNKS = 50_000  # ten million edges
MAX_SIZE = 500.0  # m, of any vehicle


@dataclass(frozen=True)
class Geometry:
    model: str
    lock: float  # degrees at the steering wheel, each way
    length: float
    width: float
    height: float
    wheelbase: float  # 0 if it has fewer than two axles
    rear_axle: float  # m behind the middle of the box
    mass: float
    mass_ahead: float  # m that the centre of gravity is ahead of the middle of the box
    inertia: float  # kg m^2 in yaw
    centre_ahead: float  # m from the reference node to the middle of the box
    centre_left: float


@dataclass(frozen=True)
class VehicleReport:
    vehicle: int
    session: int
    geometry: Geometry
    fuel: float
    fuels: frozenset[str]


@dataclass(frozen=True)
class Press:
    number: int
    key: str
    value: float


@dataclass(frozen=True)
class View:
    active: bool = False
    wide: bool = False
    fov: float = 0.0
    forward: float = 0.0
    height: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


@dataclass(frozen=True)
class Station:
    at: list[float]
    fuels: frozenset[str]


@dataclass(frozen=True)
class WorldReport:
    boot: int  # changes when the game's Lua is reloaded
    sequence: int
    paused: bool
    protocols: bool
    seated: bool
    presses: list[Press]
    view: View
    map: int
    dropped: int
    origin: list[float]  # the telemetry's position when the boxes were taken; empty without them
    boxes: list[list[float]]  # ours first
    destination: tuple[Floats, Floats] | None  # the stops and the path
    stations: list[Station] | None


@dataclass(frozen=True)
class RoadChunk:
    map: int
    number: int
    total: int
    keep_left: bool
    edges: Floats
    lanes: list[str]


@dataclass(frozen=True)
class SignalReport:
    map: int
    signals: Floats


@dataclass(frozen=True)
class Hits:
    id: int
    part: int
    distances: Floats


Report = Telemetry | VehicleReport | WorldReport | RoadChunk | SignalReport | Hits


def parse(data: bytes) -> Report:
    """Return what a packet says, or raise `BadPacketError`."""
    if data.startswith(MAGIC):
        return parse_telemetry(data)
    if not any(data):  # the game sends these until the mod is ready
        raise BadPacketError("all zeros", "all_zero")
    message = decode(data)
    if (reader := _READERS.get(message.text("type"))) is None:
        raise BadPacketError("an unknown type")
    return reader(message)


def _vehicle(message: Fields) -> VehicleReport:
    body = message.child("geometry")
    geometry = Geometry(
        model=body.text("model"),
        lock=body.number("lock", 1.0, 10_000.0),
        length=body.number("length", 0.0, MAX_SIZE),
        width=body.number("width", 0.0, MAX_SIZE),
        height=body.number("height", 0.0, MAX_SIZE),
        wheelbase=body.number("wheelbase", 0.0, MAX_SIZE),
        rear_axle=body.number("rearAxle", -MAX_SIZE, MAX_SIZE),
        mass=body.number("mass", 0.0),
        mass_ahead=body.number("massAhead"),
        inertia=body.number("inertia", 0.0, 1e15),
        centre_ahead=body.number("centreAhead", -MAX_SIZE, MAX_SIZE),
        centre_left=body.number("centreLeft", -MAX_SIZE, MAX_SIZE),
    )
    fuel, fuels = message.number("fuel", 0.0, 1.0), frozenset(message.texts("fuels"))
    return VehicleReport(message.whole("vehicle"), message.whole("session"), geometry, fuel, fuels)


def _world(message: Fields) -> WorldReport:
    camera, placed = message.child("camera"), "boxes" in message
    view = View(
        *(camera.flag("active"), camera.flag("wide"), camera.number("fov", 0.01, 3.0)),
        *(camera.number("forward", -MAX_SIZE, MAX_SIZE), camera.number("height", 0.1, 10.0)),
        *(camera.number("pitch", -1.0, 1.0), camera.number("yaw", -1.0, 1.0)),
    )
    presses = [
        Press(press.whole("number"), press.text("key"), press.number("value"))
        for press in message.children("keys")
    ]
    destination = stations = None
    if "destination" in message:
        target = message.child("destination")
        destination = target.rows("stops", 3), target.rows("path", 3)
    if "stations" in message:
        stations = [
            Station(_point(each, "at"), frozenset(each.texts("fuels")))
            for each in message.children("stations")
        ]
    return WorldReport(
        boot=message.whole("boot"),
        sequence=message.whole("sequence"),
        paused=message.flag("paused"),
        protocols=message.flag("protocols"),
        seated=message.flag("seated"),
        presses=presses,
        view=view,
        map=message.whole("map"),
        dropped=message.whole("dropped"),
        origin=_point(message, "origin") if placed else [],
        boxes=_numbered(message, "boxes", BOX_WIDTH, 1).tolist() if placed else [],
        destination=destination,
        stations=stations,
    )


def _roads(message: Fields) -> RoadChunk:
    edges, lanes = _numbered(message, "edges", EDGE_WIDTH, 2), message.texts("lanes")
    number, total = message.whole("chunk"), message.whole("total", MAX_CHUNKS)
    if number >= total or len(lanes) != len(edges) or any(not s or s.strip("+-") for s in lanes):
        raise BadPacketError("the chunk does not add up")
    return RoadChunk(message.whole("map"), number, total, message.flag("keepLeft"), edges, lanes)


def _signals(message: Fields) -> SignalReport:
    return SignalReport(message.whole("map"), _numbered(message, "signals", SIGNAL_WIDTH, 2))


def _hits(message: Fields) -> Hits:
    return Hits(message.whole("id"), message.whole("part"), message.rows("distances", 1).ravel())


def _point(message: Fields, name: str) -> list[float]:
    if len(rows := message.rows(name, 3)) != 1:
        raise BadPacketError(f"{name} is not a point")
    return list(rows[0].tolist())


def _numbered(message: Fields, name: str, width: int, ids: int) -> Floats:
    """Return rows whose first `ids` numbers must fit a message's uint32."""
    rows = message.rows(name, width)
    if ((rows[:, :ids] < 0) | (rows[:, :ids] >= 2**32)).any():
        raise BadPacketError(f"an id in {name} is out of range")
    return rows


_READERS: dict[str, Callable[[Fields], Report]] = {
    "vehicle": _vehicle,
    "world": _world,
    "roads": _roads,
    "signals": _signals,
    "hits": _hits,
}
