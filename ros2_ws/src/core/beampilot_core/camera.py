"""Camera geometry: the lens, how it is mounted, and where a point lands in the picture.

Points are in the *level frame*: origin at the lens, and the car's own axes (x forward, y left,
z up). The road is at z = -height.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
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


def _series(coefficients: Sequence[float], x: Floats) -> Floats:
    """Return 1 + c1 x + c2 x^2 and so on."""
    return np.asarray(np.polyval([*reversed(coefficients), 1.0], x))


@dataclass(frozen=True)
class Lens:
    """A pinhole camera with one of ROS's distortion models.

    `distortion` is k1, k2, p1, p2 and k3, which the rational model follows with k4, k5 and k6. Of a
    fisheye it is k1 to k4.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)
    fisheye: bool = False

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
        return dataclasses.replace(
            self, width=width, height=height, fx=self.fx * sx, fy=self.fy * sy, cx=cx, cy=cy
        )

    @property
    def distortion_model(self) -> str:
        """Return ROS's name for it."""
        if self.fisheye:
            return "equidistant"
        return "rational_polynomial" if len(self.distortion) > 5 else "plumb_bob"

    def magnification(self, r2: Floats) -> Floats:
        """Return how far out a ray lands, over how far a pinhole would put it (squared: `r2`)."""
        if self.fisheye:
            radius = np.sqrt(r2) + 1e-12
            angle = np.arctan(radius)
            return np.asarray(angle / radius * _series(self.distortion, angle * angle))
        k1, k2, _, _, k3, *divisor = self.distortion
        return np.asarray(_series((k1, k2, k3), r2) / _series(divisor, r2))

    @functools.cached_property
    def max_radius_squared(self) -> float:
        """Past its turning point, the distortion polynomial folds rays back into the picture."""
        radii = np.tan(np.linspace(0.0, math.pi / 2, 2000, endpoint=False))
        with np.errstate(divide="ignore", invalid="ignore"):  # the rational model may have a pole
            folds = np.flatnonzero(~(np.diff(radii * self.magnification(radii**2)) > 0))
        return float(radii[folds[0]] ** 2) if len(folds) else math.inf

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
    if lens.fisheye or any(lens.distortion):
        p1, p2 = (0.0, 0.0) if lens.fisheye else lens.distortion[2:4]
        r2 = x * x + y * y
        r2 = np.where(r2 <= lens.max_radius_squared, r2, np.nan)
        radial = lens.magnification(r2)
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
    return np.stack([lens.fx * x + lens.cx, lens.fy * y + lens.cy], axis=-1)
