"""Three-vectors as tuples. At 100 Hz, NumPy's overhead would be most of the work."""

import math
from collections.abc import Sequence

Vector = Sequence[float]


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def minus(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def angles(forward: Vector, up: Vector) -> tuple[float, float, float]:
    """Return the roll, pitch and yaw (REP 103) of a body with these axes."""
    x, y, z = forward
    return (
        math.atan2(cross(up, forward)[2], up[2]),
        math.atan2(-z, math.hypot(x, y)),
        math.atan2(y, x),
    )
