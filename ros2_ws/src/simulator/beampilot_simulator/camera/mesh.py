"""The shape of a road user, as flat faces in a unit box.

x runs from the rear (-0.5) to the front, y from the right (-0.5) to the left and z from the road
(0) to the top (1). Faces are listed in an order that is right to draw them in from any side.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats

Point = tuple[float, float, float]
CORNERS = 10  # of every face; those with fewer repeat their last


class Material(IntEnum):
    PAINT = 0
    PANEL = 1  # paint in a recess
    GLASS = 2
    RUBBER = 3
    TRIM = 4
    METAL = 5
    PLATE = 6
    TAIL_LAMP = 7
    HEAD_LAMP = 8
    SKIN = 9
    CLOTH = 10
    WARNING = 11  # the orange of road works


class Shape(NamedTuple):
    faces: Floats  # (n, CORNERS, 3)
    normals: Floats  # (n, 3), outwards
    materials: NDArray[np.intp]


class Model(NamedTuple):
    """A shape at a vehicle's size, in metres."""

    faces: Floats
    normals: Floats  # of unit length
    materials: NDArray[np.intp]
    planes: Floats  # how far along its normal each face lies


class Builder:
    def __init__(self) -> None:
        self.faces: list[tuple[list[Point], Point, Material]] = []

    def face(self, corners: list[Point], normal: Point, material: Material) -> None:
        self.faces.append((corners + corners[-1:] * (CORNERS - len(corners)), normal, material))

    def shape(self) -> Shape:
        faces, normals, materials = zip(*self.faces, strict=True)
        return Shape(np.array(faces), np.array(normals), np.array(materials, np.intp))
