"""The reference path: what the car is to follow, whether the camera's lane or a trip's route."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Floats, Points
from beampilot_core.boxes import Boxes
from beampilot_planning.bends import Bends
from beampilot_planning.lateral_move import Move
from beampilot_planning.line import Line
from beampilot_planning.profiles import PlannerSettings


@dataclass
class ReferencePath:
    """The arrays run along `distances`, in base_link, for the point of the car that follows it."""

    line: Line  # for the steering
    distances: Floats
    points: Points
    headings: Floats  # the way that the car is to go
    heights: Floats
    std: Floats
    aside: Floats  # how far it runs left of `line`
    lane_offset: Floats  # how far the path has moved left across the lanes, which others keep to
    lane_width: float
    # The bends as they look from a given speed, and the distance at which the pedals can answer.
    bends: Callable[[float, float], Bends]
    settings: PlannerSettings
    margin: float  # m; passing what stands any closer counts as touching it
    honest_afar: bool = True  # whether `std` allows for a far bend that has not been noticed yet
    move: Move | None = None  # of a lane change toward `line`
    mapped: bool = False  # it has no noise to smooth away, and its stops are exact
    stop: float | None = None  # m to where the car must be at rest
    gearbox: msgs.Gearbox = field(default_factory=msgs.Gearbox)
    junction: NDArray[np.uint8] | None = None
    # The objects whose right of way is settled, and how far it is to where their lanes meet ours.
    judged: Mapping[int, float] = field(default_factory=dict)
    manoeuvring: bool = False

    @functools.cached_property
    def directions(self) -> Points:
        directions: Points = np.exp(1j * self.headings)
        return directions

    def in_junction(self, index: int) -> bool:
        return self.junction is not None and bool(self.junction[index])

    def bend_at(self, index: int) -> float:
        """Return the curvature, which is 0 where the path runs on past its line."""
        return self.line.curvature.item(index) if index < len(self.line.curvature) else 0.0

    def footprints(self, info: msgs.VehicleInfo) -> Boxes:
        """Return our car's box at each point."""
        middles = self.points - self.line.follower * self.directions
        return Boxes(middles.real, middles.imag, self.headings, info.length, info.width)
