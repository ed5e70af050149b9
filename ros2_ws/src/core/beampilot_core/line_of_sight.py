"""Which boxes show from one point, past the others."""

from collections.abc import Sequence

import numpy as np

from beampilot_core import msgs

# Where a box is looked for, in shares of its length and width: its middle, and near each corner.
_ALONG, _ACROSS = 0.35 * np.array([(0, 1, 1, -1, -1), (0, 1, -1, 1, -1)])


def in_sight(
    boxes: Sequence[msgs.VehicleBox], eye: tuple[float, float, float], height_share: float
) -> list[bool]:
    """Return whether any of each box shows at `height_share` of its height, from `eye`."""
    if len(boxes) < 2:
        return [True] * len(boxes)
    rows = [(b.x, b.y, b.z, b.yaw, b.length, b.width, b.height) for b in boxes]
    x, y, z, yaw, length, width, height = np.array(rows).T
    middles, turns, z = x - eye[0] + 1j * (y - eye[1]), np.exp(1j * yaw), z - eye[2]
    rays = middles[:, None] + turns[:, None] * (
        np.outer(length, _ALONG) + 1j * np.outer(width, _ACROSS)
    )
    # Only a box that lies near the line to another can hide it.
    radii, distances = np.hypot(length, width) / 2, abs(middles) + 1e-6
    seen_along = middles * (middles / distances).conj()[:, None]
    reach = radii + radii[:, None]
    near = (abs(seen_along.imag) < reach) & (seen_along.real > -radii)
    near &= (seen_along.real - reach < distances[:, None]) & ~np.eye(len(boxes), dtype=bool)
    targets, screens = near.nonzero()

    # In each screen's own axes, a ray is inside it while it is within all three pairs of sides.
    steps, centres = rays[targets] / turns[screens, None], (middles / turns)[screens, None]
    rises = (z + height_share * height)[targets, None] + np.zeros(len(_ALONG))
    halves = np.array([length, width, height])[:, screens, None] / 2
    centred = np.array([centres.real, centres.imag, z[screens, None] + halves[2]])
    pace = 1 / (np.array([steps.real, steps.imag, rises]) + 1e-9)
    enters = (centred * pace - halves * abs(pace)).max(axis=0)
    leaves = (centred * pace + halves * abs(pace)).min(axis=0)
    hidden = np.zeros(rays.shape, bool)
    np.logical_or.at(hidden, targets, (enters < leaves) & (enters < 1) & (leaves > 0))
    return [not all(points) for points in hidden.tolist()]
