"""The kinds of road user, and their usual sizes."""

from typing import Literal

from beampilot_core.msgs import VehicleBox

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


def kind_named(name: KindName) -> int:
    return int(getattr(VehicleBox, name.upper()))
