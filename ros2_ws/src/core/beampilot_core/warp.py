"""Cut comma's two model views out of any calibrated camera's picture.

The *views* travel as one 512x512 I420 picture, the road view above the wide view. As an array
that is 768 rows of 512 bytes: 512 rows of Y, then the U plane, then the V plane.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import OPTICAL_FROM_BODY, Lens, Mount, project

ROAD_VIEW = Lens(512, 256, 910.0, 910.0, 256.0, 47.6)
WIDE_VIEW = Lens(512, 256, 455.0, 455.0, 256.0, 151.8)
VIEWS_SHAPE = (768, 512)

# Bilinear sampling starts to skip thin, distant markings beyond this many pixels a sample.
_MAX_STRIDE = 1.5
# The tables are made again at each step of a calibration, so only one pixel in each such square
# is projected. Between them the error is a few hundredths of a pixel.
_BLOCK = 8  # px


def source_pixels(view: Lens, lens: Lens, mount: Mount) -> Floats:
    """Return, for each pixel of a level `view`, the camera pixel (u, v) that it shows."""
    u, v = np.meshgrid(np.arange(view.width), np.arange(view.height))
    rays = np.stack([(u - view.cx) / view.fx, (v - view.cy) / view.fy, np.ones(u.shape)], axis=-1)
    return project(rays @ OPTICAL_FROM_BODY, lens, mount)


def split_views(views: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    """Return the Y (2, 256, 512), U and V (2, 128, 256) planes, road view first, uncopied."""
    chroma = views[512:].reshape(2, 2, 128, 256)
    return views[:512].reshape(2, 256, 512), chroma[0], chroma[1]


def _source_table(view: Lens, lens: Lens, mount: Mount) -> Floats:
    """Return `source_pixels`, interpolated, with -1 where there are none."""
    width, height = view.width + 2 * _BLOCK, view.height + 2 * _BLOCK
    framed = replace(view, width=width, height=height, cx=view.cx + _BLOCK, cy=view.cy + _BLOCK)
    coarse = source_pixels(framed.resized(width // _BLOCK, height // _BLOCK), lens, mount)
    coarse = np.nan_to_num(coarse, nan=-1.0).clip(-1e5, 1e5).astype(np.float32)
    return np.asarray(cv2.resize(coarse, (width, height)), np.float32)[
        _BLOCK:-_BLOCK, _BLOCK:-_BLOCK
    ]


class Pyramid:
    """A BGR or BGRA picture, and its halves, quarters and so on, each made when first used."""

    def __init__(self, picture: Pixels) -> None:
        self._levels = [picture]

    def __getitem__(self, level: int) -> Pixels:
        while len(self._levels) <= level:
            last = self._levels[-1]
            height, width = last.shape[0] // 2, last.shape[1] // 2
            # Cropping an odd far edge leaves every pixel's position unchanged.
            even = last[: 2 * height, : 2 * width]
            half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.uint8))
        return self._levels[level]


def level_for(stride: float) -> int:
    """Return the level of a pyramid to sample, where samples are `stride` full pixels apart."""
    return max(0, math.ceil(math.log2(stride / _MAX_STRIDE)))


class _View:
    """Lookup tables from one view to the part of the camera's picture that it shows."""

    def __init__(self, view: Lens, lens: Lens, mount: Mount) -> None:
        self._level = level_for(lens.fx / view.fx)
        pixels = _source_table(view, lens, mount).transpose(2, 0, 1).copy()
        pixels = ((pixels + 0.5) / 2**self._level - 0.5).clip(-1, 32000)
        # The part is counted in blocks of two pixels, because I420 needs even sides.
        blocks = np.array([lens.width, lens.height]) >> (self._level + 1)
        first = 2 * (pixels.min(axis=(1, 2)) // 2).clip(0, blocks - 1).astype(int)
        end = 2 * (pixels.max(axis=(1, 2)) // 2 + 2).clip(1, blocks).astype(int)
        self._part = np.s_[first[1] : end[1], first[0] : end[0]]
        u, v = pixels - first.astype(np.float32)[:, None, None]
        luma = cv2.convertMaps(u, v, cv2.CV_16SC2)
        chroma = cv2.convertMaps(u[::2, ::2] / 2, v[::2, ::2] / 2, cv2.CV_16SC2)
        self._tables = (luma, chroma, chroma)

    def cut(self, pyramid: Pyramid, planes: Iterable[Pixels]) -> None:
        """Fill the view's Y, U and V planes."""
        part = pyramid[self._level][self._part]
        height, width, channels = part.shape
        code = cv2.COLOR_BGRA2YUV_I420 if channels == 4 else cv2.COLOR_BGR2YUV_I420
        i420 = cv2.cvtColor(part, code)
        sources = (i420[:height], *i420[height:].reshape(2, height // 2, width // 2))
        for source, (whole, fractions), plane in zip(sources, self._tables, planes, strict=True):
            cv2.remap(source, whole, fractions, cv2.INTER_LINEAR, plane, cv2.BORDER_REPLICATE)


class Warp:
    """Turns one camera's pictures into the model's views, undoing mounting and distortion."""

    def __init__(self, lens: Lens, mount: Mount) -> None:
        self._views = [_View(view, lens, mount) for view in (ROAD_VIEW, WIDE_VIEW)]

    def __call__(self, picture: Pixels | Pyramid) -> Pixels:
        pyramid = picture if isinstance(picture, Pyramid) else Pyramid(picture)
        views = np.empty(VIEWS_SHAPE, np.uint8)
        for index, view in enumerate(self._views):
            view.cut(pyramid, (planes[index] for planes in split_views(views)))
        return views
