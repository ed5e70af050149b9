"""How a speed or an offset goes from one value to another."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from beampilot_core.numeric import clamp
from beampilot_simulator.openscenario.document import Element


class Shape(NamedTuple):
    """A rise from 0 to 1 over the interval from 0 to 1."""

    value: Callable[[float], float]
    slope: Callable[[float], float]
    peak_slope: float
    peak_bend: float  # the largest second derivative


SHAPES = {
    "step": Shape(lambda _: 1.0, lambda _: 0.0, 0.0, 0.0),
    # A straight ramp has no finite bend, so it is given the time that a cubic would take.
    "linear": Shape(lambda u: u, lambda _: 1.0, 1.0, 6.0),
    "cubic": Shape(lambda u: u * u * (3 - 2 * u), lambda u: 6 * u * (1 - u), 1.5, 6.0),
    "sinusoidal": Shape(
        lambda u: (1 - math.cos(math.pi * u)) / 2,
        lambda u: math.pi / 2 * math.sin(math.pi * u),
        math.pi / 2,
        math.pi**2 / 2,
    ),
}


class Dynamics(NamedTuple):
    shape: Shape
    dimension: str  # time, distance or rate
    value: float

    @classmethod
    def read(cls, element: Element) -> "Dynamics":
        shape = element.lookup("dynamicsShape", SHAPES)
        element.choice("followingMode", ("position", "follow"), "position")
        stepped = shape is SHAPES["step"]
        default = "time" if stepped else None
        dimension = element.choice("dynamicsDimension", ("time", "distance", "rate"), default)
        value = abs(element.number("value", 0.0 if stepped else None))
        return cls(shape, "time", 0.0) if stepped else cls(shape, dimension, value)

    def span(self, change: float) -> float:
        """Return the seconds, or metres, that a change takes. A rate is the steepest one."""
        if self.dimension != "rate":
            return self.value
        if not self.value:
            return math.inf if abs(change) > 1e-6 else 0.0
        return self.shape.peak_slope * abs(change) / self.value


@dataclass(slots=True)
class Transition:
    start: float
    end: float
    shape: Shape
    span: float  # seconds, or metres if `by_distance`
    by_distance: bool = False
    progress: float = 0.0

    @property
    def done(self) -> bool:
        return self.progress >= self.span - 1e-9

    def value(self, ahead: float = 0.0) -> float:
        share = clamp((self.progress + ahead) / self.span, 0.0, 1.0) if self.span else 1.0
        return self.start + (self.end - self.start) * self.shape.value(share)

    def slope(self) -> float:
        if self.done:
            return 0.0
        return (self.end - self.start) * self.shape.slope(self.progress / self.span) / self.span
