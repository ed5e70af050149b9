"""What the planners need to know of the line that the car is to follow."""

from typing import Protocol

from beampilot_core import msgs
from beampilot_core.arrays import Floats


class Line(Protocol):
    """The arrays run along `distances`. `x` and `y` are in base_link."""

    distances: Floats
    curvature: Floats
    x: Floats
    y: Floats
    cos: Floats
    sin: Floats
    std: Floats
    # m ahead of base_link, along the way that the car goes.
    follower: float  # the point of the car that is to keep to the line, where `distances` are 0

    def error(self, motion: msgs.Motion) -> tuple[float, float, float]:
        """Return how far left of the follower the line lies and points, and the gyro's bias."""
