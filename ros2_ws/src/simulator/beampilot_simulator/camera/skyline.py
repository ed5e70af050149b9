"""Finds the walls that are not worth drawing.

Most of a town that is ahead of the camera is behind the buildings of its own street. Each wall is
placed in the columns in which it would meet the horizon, so that what is upright stays in one
column however the car leans.
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.compiling import compiled
from beampilot_simulator.camera.view import NEAR, Viewpoint


def unhidden(view: Viewpoint, walls: Floats) -> NDArray[np.bool_]:
    """Return which upright walls (n, 4, 3), anticlockwise from the lower left, may show."""
    lens, (x, y, z) = view.lens, view.position.tolist()
    yaw = math.atan2(view.orientation[1, 0], view.orientation[0, 0])
    margin = lens.width // 8  # a leaning camera sees what meets the horizon beyond its edges
    return _unhidden(walls, x, y, z, yaw, lens.fx, lens.cx + margin, lens.width + 2 * margin)


@compiled(numba.float64[:, :, ::1], *[numba.float64] * 6, numba.int64)
def _unhidden(
    walls: Floats, x: float, y: float, z: float, yaw: float, focal: float, middle: float, width: int
) -> NDArray[np.bool_]:
    cos, sin = math.cos(yaw), math.sin(yaw)
    shown = np.zeros(len(walls), np.bool_)
    # In each column, one over the nearest wall's depth, and its height above the lens times that.
    nearest, rises = np.zeros(width), np.zeros(width)
    for judging in range(2):  # the first round finds the nearest walls
        for wall in range(len(walls)):
            east0, north0 = walls[wall, 0, 0] - x, walls[wall, 0, 1] - y
            east1, north1 = walls[wall, 1, 0] - x, walls[wall, 1, 1] - y
            ahead0, right0 = cos * east0 + sin * north0, sin * east0 - cos * north0
            ahead1, right1 = cos * east1 + sin * north1, sin * east1 - cos * north1
            if max(ahead0, ahead1) <= NEAR:
                continue
            # An end that is too near slides along its wall.
            if ahead0 < NEAR:
                right0 += (right1 - right0) * (NEAR - ahead0) / (ahead1 - ahead0)
            elif ahead1 < NEAR:
                right1 += (right0 - right1) * (NEAR - ahead1) / (ahead0 - ahead1)
            near0, near1 = 1 / max(ahead0, NEAR), 1 / max(ahead1, NEAR)
            left, right = middle + focal * right0 * near0, middle + focal * right1 * near1
            height = walls[wall, 2, 2] - z
            # One over the depth runs straight along a wall.
            slope = (near1 - near0) / (right - left)
            for column in range(max(math.ceil(left), 0), min(math.ceil(right), width)):
                nearness = near0 + slope * (column - left)
                if not judging:
                    if nearness > nearest[column]:
                        nearest[column], rises[column] = nearness, height * nearness
                elif height * nearness >= rises[column]:
                    shown[wall] = True
                    break
    return shown
