"""The vehicles, pedestrians and objects that a scenario declares, and which of them is ours."""

from dataclasses import dataclass

from beampilot_core.errors import unknown
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.opendrive import Network
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.expressions import Value
from beampilot_simulator.xml_files import shown

MAX_ENTITIES = 200
MAX_SIZE = 500.0  # m; an object may be a building
MAX_SPEED = 200.0  # m/s
UNLIMITED = 1e9  # m/s^2
EGO_NAMES = "ego", "vut", "hero", "ego_vehicle", "egovehicle"
VEHICLE_KINDS = {
    "car": VehicleBox.CAR,
    "van": VehicleBox.VAN,
    "truck": VehicleBox.LORRY,
    "trailer": VehicleBox.LORRY,
    "semitrailer": VehicleBox.LORRY,
    "bus": VehicleBox.BUS,
    "tram": VehicleBox.BUS,
    "train": VehicleBox.BUS,
    "motorbike": VehicleBox.MOTORBIKE,
    "bicycle": VehicleBox.CYCLIST,
}
CONE_SIZE = 0.6  # m; a slimmer object looks more like a cone than a barrier
USUAL_WHEELBASE = 0.6  # of the length, for files whose axles are placeholders


@dataclass(frozen=True)
class Entity:
    """Positions are those of its reference point, which on a vehicle is at the rear axle."""

    name: str
    category: str  # the tag: Vehicle, Pedestrian or MiscObject
    kind: int
    length: float
    width: float
    height: float
    centre: tuple[float, float]  # of its box, ahead and left of the reference point
    rear_axle: float = 0.0  # ahead of the reference point
    wheelbase: float = 0.0
    max_speed: float = MAX_SPEED
    max_accel: float = UNLIMITED
    max_decel: float = UNLIMITED
    has_controller: bool = False


class Cast:
    """What the storyboard's readers need to know of the rest of the file."""

    def __init__(self, root: Element, network: Network | None) -> None:
        self.network = network
        holder = root.child("Entities")
        objects = holder.children("ScenarioObject")
        if len(objects) > MAX_ENTITIES:
            raise holder.error(f"has more than the limit of {MAX_ENTITIES} entities")
        self.entities: dict[str, Entity] = {}
        for each in objects:
            if each.text("name") in self.entities:
                raise each.error(f"repeats the name {shown(each.text('name'))}")
            self.entities[each.text("name")] = _entity(each)
        self.ego = self._ego(holder)
        # Version 1.0 takes a controller to be active from when it is assigned.
        self.engaged = root.document.minor == 0 and self.ego.has_controller
        if root.document.minor == 0:
            for each in objects:
                if self.entities[each.text("name")].has_controller:
                    self.check_controlled(each, each.text("name"))
        # What conditions can test and actions can set, by ("parameter" or "variable", name).
        self.stored: dict[tuple[str, str], Value] = {
            ("parameter", name): value for name, value in root.values.items()
        }
        self.mentions: dict[str, Element] = {}  # the first of each entity
        self.references = 0  # to entities, so far
        self.placed: set[str] = set()  # those that some action gives a position
        self.state_conditions: list[Element] = []

    def named(self, element: Element, attribute: str = "entityRef") -> str:
        if (name := element.text(attribute)) not in self.entities:
            raise element.error(unknown("entity", name, self.entities))
        self.mentions.setdefault(name, element)
        self.references += 1
        return name

    def check_controlled(self, element: Element, name: str) -> None:
        if name != self.ego.name:
            raise element.error(
                f"hands {shown(name)} to a controller, which only the ego"
                f" ({shown(self.ego.name)}) can have"
            )

    def _ego(self, holder: Element) -> Entity:
        vehicles = [each for each in self.entities.values() if each.category == "Vehicle"]
        if not vehicles:
            raise holder.error("has no <Vehicle> that could be the ego")
        return min(vehicles, key=lambda v: (v.name.lower() not in EGO_NAMES, not v.has_controller))


def read_controller(holder: Element) -> None:
    """Check that a controller is named. Whichever it is, the driving stack stands in for it."""
    controller = holder.child("Controller", "CatalogReference")
    controller.accept("controllerType", "ParameterAssignments")
    if controller.tag == "CatalogReference":
        controller.entry("Controller")


def _entity(scenario_object: Element) -> Entity:
    controllers = scenario_object.children("ObjectController")
    controllers = [each for each in controllers if each.node.children]
    for each in controllers:
        read_controller(each)
    thing = scenario_object.inline_or_catalog("Vehicle", "Pedestrian", "MiscObject")
    box = thing.child("BoundingBox")
    middle, dimensions = box.child("Center"), box.child("Dimensions")
    middle.accept("z")
    length, width, height = (
        dimensions.number(name, low=0.0, high=MAX_SIZE) for name in ("length", "width", "height")
    )
    name, centre = scenario_object.text("name"), (middle.number("x"), middle.number("y"))
    if thing.tag != "Vehicle":
        thing.accept("pedestrianCategory", "miscObjectCategory")
        kind = VehicleBox.CONE if max(length, width) <= CONE_SIZE else VehicleBox.BARRIER
        kind = VehicleBox.PEDESTRIAN if thing.tag == "Pedestrian" else kind
        return Entity(
            name, thing.tag, kind, length, width, height, centre, has_controller=bool(controllers)
        )
    thing.accept("TrailerHitch", "TrailerCoupler")  # which do nothing without a trailer
    trailer = thing.optional("Trailer")
    if trailer and (
        not (towed := trailer.optional("TrailerRef")) or towed.text("entityRef", "")
    ):  # catalogs leave the name empty for a vehicle that tows nothing
        raise trailer.error("is not supported")
    rear = front = 0.0
    if axles := thing.optional("Axles"):
        axles.accept("AdditionalAxle")
        rear, front = _axle(axles.optional("RearAxle")), _axle(axles.optional("FrontAxle"))
    limits = MAX_SPEED, UNLIMITED, UNLIMITED
    if performance := thing.optional("Performance"):
        performance.accept("maxAccelerationRate", "maxDecelerationRate")
        limits = (
            min(performance.number("maxSpeed", low=0.0), MAX_SPEED),
            performance.number("maxAcceleration", low=0.0) or UNLIMITED,
            abs(performance.number("maxDeceleration")) or UNLIMITED,
        )
    kind = thing.lookup("vehicleCategory", VEHICLE_KINDS)
    wheelbase = front - rear if front > rear else USUAL_WHEELBASE * length
    size = length, width, height
    return Entity(name, thing.tag, kind, *size, centre, rear, wheelbase, *limits, bool(controllers))


def _axle(axle: Element | None) -> float:
    if axle is None:
        return 0.0
    axle.accept("maxSteering", "wheelDiameter", "trackWidth", "positionZ")
    return axle.number("positionX")
