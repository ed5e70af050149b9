"""Small made-up pictures of what stands beside roads, in BGRA.

Most are heaps of shapes of all sizes. Such a heap has the statistics of a photograph (the dead
leaves model; Lee, Mumford and Huang, 2001).
"""

from collections.abc import Callable
from functools import cache
from string import ascii_uppercase, digits

import cv2
import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Pixels

SIZE = 128  # px
_VARIANTS = 96  # of each kind
_GREEN, _STRAW, _ROCK = (50, 90, 65), (95, 140, 165), (115, 125, 135)
_Painter = Callable[[Generator], Pixels]


def pick(rng: Generator, kind: _Painter) -> Pixels:
    """Return one of a kind. It is shared, so must not be changed."""
    return _variant(kind, int(rng.integers(_VARIANTS)))


@cache
def _variant(kind: _Painter, index: int) -> Pixels:
    return kind(np.random.default_rng([index, len(kind.__name__)]))


def colour(rng: Generator, cast: float = 0.15) -> list[float]:
    return list((rng.uniform(10, 230) * np.exp(rng.normal(0, cast, 3))).clip(0, 255))


def _plain(bgr: list[float] | tuple[float, ...]) -> Pixels:
    return np.full((SIZE, SIZE, 4), (*bgr, 255), np.uint8)


def _heap(
    rng: Generator, base: tuple[float, ...], contrast: float, cast: float, boxes: float
) -> Pixels:
    own = np.multiply(base, np.exp(rng.uniform(-0.6, 0.5) + rng.normal(0, 0.1, 3))).clip(0, 255)
    picture, count = _plain(list(own)), 700
    radii = np.sort((rng.uniform(0.9, 2.5) / rng.random(count) ** 0.55).clip(max=40))[::-1]
    shades = own * np.exp(rng.normal(0, contrast, (count, 1)) + rng.normal(0, cast, (count, 3)))
    for radius, (x, y), shade in zip(radii, rng.integers(0, SIZE, (count, 2)), shades, strict=True):
        if rng.random() < boxes:
            wide, tall = (radius * np.exp(rng.normal(0, 0.7, 2))).astype(int)
            cv2.rectangle(picture, (x - wide, y - tall), (x + wide, y + tall), (*shade, 255), -1)
        else:
            cv2.circle(picture, (x, y), int(radius), (*shade, 255), -1)
    return picture


def _cut_skyline(rng: Generator, picture: Pixels, roughness: float) -> Pixels:
    walk = rng.normal(0, roughness, SIZE).cumsum()
    tops = (walk - walk.min() + rng.normal(0, roughness / 2, SIZE)).clip(0, 0.8 * SIZE)
    picture[..., 3] *= np.arange(SIZE)[:, None] >= tops
    return picture


def foliage(rng: Generator) -> Pixels:
    base = _GREEN if rng.random() < 0.75 else _STRAW
    return _cut_skyline(rng, _heap(rng, base, rng.uniform(0.2, 0.6), 0.07, 0.0), rng.uniform(1, 6))


def slope(rng: Generator) -> Pixels:
    base = (_GREEN, _STRAW, _ROCK, (215, 210, 210))[rng.choice(4, p=(0.35, 0.35, 0.22, 0.08))]
    return _heap(rng, base, rng.uniform(0.08, 0.45), 0.05, 0.1)


def jumble(rng: Generator) -> Pixels:
    return _heap(rng, (110, 110, 110), rng.uniform(0.3, 0.8), rng.uniform(0.03, 0.3), rng.random())


def skyline(rng: Generator) -> Pixels:
    picture = (foliage, slope, jumble)[rng.integers(3)](rng)
    return _cut_skyline(rng, picture, rng.uniform(0.7, 5))


def wall(rng: Generator) -> Pixels:
    """Return concrete or brick with joints, or a fence."""
    picture = _heap(rng, tuple(colour(rng)), rng.uniform(0.02, 0.15), 0.02, 0.7)
    for side in (picture, picture.swapaxes(0, 1)):
        pitch, width = int(rng.integers(6, 100)), int(rng.integers(0, 4))
        side[np.arange(SIZE) % pitch < width, :, :3] = colour(rng, 0.04)
    if rng.random() < 0.3:
        picture[int(SIZE * rng.uniform(0.7, 0.95)) :, :, :3] //= 2
    if rng.random() < 0.2:
        picture[..., 3] *= (np.arange(SIZE)[:, None] % 40 < 7) | (np.arange(SIZE) % 16 < 3)
    return picture


def facade(rng: Generator) -> Pixels:
    picture, glass = _heap(rng, tuple(colour(rng, 0.2)), 0.06, 0.02, 1.0), colour(rng)
    (across, down), share = rng.integers(12, 44, 2), rng.uniform(0.35, 0.85, 2)
    for x in range(4, SIZE, across):
        for y in range(4, SIZE, down):
            end = (int(x + across * share[0]), int(y + down * share[1]))
            pane = np.multiply(glass, rng.uniform(0.15, 0.7))
            cv2.rectangle(picture, (x, y), end, (*pane, 255), -1)
    if rng.random() < 0.6:  # shops
        picture[-30:] = jumble(rng)[:30]
    return picture


def sign(rng: Generator) -> Pixels:
    picture, ink = _plain(colour(rng, 0.6)), (*colour(rng, 0.3), 255)
    size = rng.uniform(0.6, 2.6)
    for y in range(int(30 * size), SIZE, int(36 * size)):
        text = "".join(rng.choice(list(ascii_uppercase + digits + "   "), int(5.5 / size) + 1))
        cv2.putText(picture, text, (8, y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, int(2 * size) + 1)
    return picture


def chequers(rng: Generator) -> Pixels:
    picture = _plain([rng.uniform(130, 250)] * 3)
    squares = np.arange(SIZE) // rng.integers(9, 30)
    picture[(squares[:, None] + squares) % 2 == 1, :3] = rng.uniform(5, 70)
    return picture
