"""Camera geometry: the lens, how it is mounted, and where a point lands in the picture.

Points are in the *level frame*: origin at the lens, and the car's own axes (x forward, y left,
z up). The road is at z = -height.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from beampilot_core.arrays import Floats

# Rows are the optical axes (right, down, forward) in body axes.
OPTICAL_FROM_BODY = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])


def rotation(roll: float, pitch: float, yaw: float) -> Floats:
    """Return the matrix that takes a body's axes into its parent's (REP 103 fixed-axis angles)."""
    cr, sr = math.cos(roll), math.sin(roll)
    cp, sp = math.cos(pitch), math.sin(pitch)
    cy, sy = math.cos(yaw), math.sin(yaw)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


@dataclass(frozen=True)
class Lens:
    """A pinhole camera with ROS's `plumb_bob` distortion (k1, k2, p1, p2, k3)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float) -> "Lens":
        """Return an ideal lens with a horizontal field of view of `fov` radians."""
        focal = width / 2 / math.tan(fov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def resized(self, width: int, height: int) -> "Lens":
        """Return the lens of the same picture scaled to another size."""
        sx, sy = width / self.width, height / self.height
        # Pixel centres are whole numbers, so the picture's corner is at -0.5.
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Lens(width, height, self.fx * sx, self.fy * sy, cx, cy, self.distortion)

    @functools.cached_property
    def max_radius_squared(self) -> float:
        """Past its turning point, the distortion polynomial folds rays back into the picture."""
        k1, k2, _, _, k3 = self.distortion
        roots = np.roots([7 * k3, 5 * k2, 3 * k1, 1])
        return float(min((r.real for r in roots if r.real > 0 and not r.imag), default=math.inf))

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])


@dataclass(frozen=True)
class Mount:
    """How a camera sits on the car. Positive pitch looks down and positive yaw looks left."""

    height: float = 1.22
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    @property
    def optical_from_level(self) -> Floats:
        matrix: Floats = OPTICAL_FROM_BODY @ rotation(self.roll, self.pitch, self.yaw).T
        return matrix


def project(points: Floats, lens: Lens, mount: Mount) -> Floats:
    """Return the pixels (..., 2) of level-frame points (..., 3); NaN where the lens has none."""
    optical = points @ mount.optical_from_level.T
    depth = np.where(optical[..., 2] > 1e-6, optical[..., 2], np.nan)
    x, y = optical[..., 0] / depth, optical[..., 1] / depth
    if any(lens.distortion):
        k1, k2, p1, p2, k3 = lens.distortion
        r2 = x * x + y * y
        r2 = np.where(r2 < lens.max_radius_squared, r2, np.nan)
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
    return np.stack([lens.fx * x + lens.cx, lens.fy * y + lens.cy], axis=-1)
