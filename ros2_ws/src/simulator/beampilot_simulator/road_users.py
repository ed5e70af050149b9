"""The kinds of road user, and their usual sizes."""

from dataclasses import dataclass
from typing import Literal

from beampilot_core.msgs import VehicleBox
from beampilot_core.settings import setting

KindName = Literal[
    "car", "van", "lorry", "bus", "motorbike", "cyclist", "pedestrian", "cone", "barrier"
]

# Length (the way that it faces), width and height, in metres. A rider is part of the box.
SIZES = {
    VehicleBox.CAR: (4.5, 1.8, 1.45),
    VehicleBox.VAN: (5.4, 2.0, 2.2),
    VehicleBox.LORRY: (11.0, 2.5, 3.5),
    VehicleBox.BUS: (12.0, 2.5, 3.1),
    VehicleBox.MOTORBIKE: (2.1, 0.8, 1.5),
    VehicleBox.CYCLIST: (1.8, 0.6, 1.75),
    VehicleBox.PEDESTRIAN: (0.5, 0.55, 1.75),
    VehicleBox.CONE: (0.4, 0.4, 0.7),
    VehicleBox.BARRIER: (0.4, 2.0, 1.0),
}
CYCLING = (4.0, 7.0)  # m/s


@dataclass(frozen=True)
class RoadUsers:
    pedestrians: int = setting(0, low=0, high=200, doc="On the footways, and a town's crossings.")
    cyclists: int = setting(0, low=0, high=50, doc="In the lane at the kerb.")
    lorries: int = setting(0, low=0, high=50, doc="A road's `traffic` has some already.")
    parked_cars: int = setting(0, low=0, high=200, doc="Just clear of the lane.")


def kind_named(name: KindName) -> int:
    return int(getattr(VehicleBox, name.upper()))
