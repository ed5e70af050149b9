"""The kinds of thing that the stack tells apart, for each kind of box that a world has."""

from beampilot_core.msgs import TrackedObject, VehicleBox

LONG_VEHICLE = 6.0  # m; the rear wheels of a longer one cut its corners
_TRACKED = {
    VehicleBox.CYCLIST: TrackedObject.CYCLIST,
    VehicleBox.PEDESTRIAN: TrackedObject.PEDESTRIAN,
    VehicleBox.CONE: TrackedObject.OBSTACLE,
    VehicleBox.BARRIER: TrackedObject.OBSTACLE,
}


def tracked_kind(box_kind: int) -> int:
    return _TRACKED.get(box_kind, TrackedObject.VEHICLE)
