"""Raised markers along our lines. They stand up and cast shadows, which the renderer's do not."""

import cv2
import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, Mount, project
from beampilot_perception.heads import X_IDXS
from training.labels import HEIGHT

_REACH = 25.0  # m
_SUBPIXELS = 4  # bits


def add_studs(
    rng: Generator, picture: Pixels, lines: Floats, clear: float, lens: Lens, mount: Mount
) -> None:
    """Draw groups of them on labelled lines, and a few strays, as far as the road is `clear`."""
    radius, spacing = rng.uniform(0.03, 0.07), rng.uniform(0.5, 1.3)
    gain, shade = rng.uniform(1.25, 2.4), rng.uniform(0.35, 0.95)
    shadow = rng.normal((0.0, 0.5), (0.7, 0.4))  # in radii
    for line in lines:
        period, group = rng.uniform(4, 12), spacing * np.arange(rng.integers(1, 6))
        ahead = (np.arange(rng.uniform(-period, 0), _REACH, period)[:, None] + group).ravel()
        aside = rng.normal(0, 0.012, len(ahead))
        strays = rng.integers(2)
        ahead = np.append(ahead, rng.uniform(2, 12, strays))
        aside = np.append(aside, rng.uniform(-1, 1, strays))
        y, z = (np.interp(ahead, X_IDXS, column) for column in line.T)
        points = np.column_stack([ahead, aside - y, -z])[(ahead > 2) & (ahead < clear)]
        for x, (u, v) in zip(points[:, 0], project(points, lens, mount), strict=True):
            if 0 <= u < lens.width and 0 <= v < lens.height:
                ground = picture[int(v), int(u)].astype(float)
                size = radius * lens.fx / x * np.array([1.0, HEIGHT / x + 0.2])
                _blot(picture, (u, v) + shadow * size, 1.3 * size, shade * ground)
                _blot(picture, np.array([u, v]), size, gain * ground)


def _blot(picture: Pixels, centre: Floats, size: Floats, colour: Floats) -> None:
    place, axes = ((2**_SUBPIXELS * each).astype(int).tolist() for each in (centre, size))
    cv2.ellipse(picture, place, axes, 0, 0, 360, colour.tolist(), -1, cv2.LINE_AA, _SUBPIXELS)
