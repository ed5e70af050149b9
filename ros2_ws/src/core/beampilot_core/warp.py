"""Cut the driving models' views out of any calibrated camera's picture.

The *views* travel as one array with rows of 512 bytes. The first 768 are a 512x512 I420 picture of
comma's two, the road view above the wide view: 512 rows of Y, then the U plane, then the V plane.
The rest is the close view, in grey, which only beampilot's own model reads.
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
CLOSE_VIEW = Lens(256, 72, 227.5, 227.5, 127.5, -30.0)  # from 7.6 to 2.3 camera heights ahead
# All that beampilot's own model and the calibration read of comma's two.
ROAD_ROWS, WIDE_ROWS = slice(0, 96), slice(112, 256)
_I420_ROWS = 768
VIEWS_SHAPE = (_I420_ROWS + CLOSE_VIEW.height // 2, 512)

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
    chroma = views[512:_I420_ROWS].reshape(2, 2, 128, 256)
    return views[:512].reshape(2, 256, 512), chroma[0], chroma[1]


def close_view(views: Pixels) -> Pixels:
    """Return it uncopied. It is black where the camera does not see."""
    return views[_I420_ROWS:].reshape(CLOSE_VIEW.height, CLOSE_VIEW.width)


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
    """Lookup tables from a view's rows to the part of the camera's picture that they show."""

    def __init__(self, view: Lens, rows: slice, lens: Lens, mount: Mount) -> None:
        self._level, self._rows = level_for(lens.fx / view.fx), rows
        pixels = _source_table(view, lens, mount)[rows].transpose(2, 0, 1).copy()
        pixels = ((pixels + 0.5) / 2**self._level - 0.5).clip(-1, 32000)
        # The part is counted in blocks of two pixels, because I420 needs even sides.
        blocks = np.array([lens.width, lens.height]) >> (self._level + 1)
        first = 2 * (pixels.min(axis=(1, 2)) // 2).clip(0, blocks - 1).astype(int)
        end = 2 * (pixels.max(axis=(1, 2)) // 2 + 2).clip(1, blocks).astype(int)
        self._part = np.s_[first[1] : end[1], first[0] : end[0]]
        u, v = pixels - first.astype(np.float32)[:, None, None]
        self._luma, self._fractions = cv2.convertMaps(u, v, cv2.CV_16SC2)
        # Colour changes slowly, so its nearest sample will do, in a sixth of the time.
        halved = u[::2, ::2] / 2, v[::2, ::2] / 2
        self._chroma, _ = cv2.convertMaps(*halved, cv2.CV_16SC2, nninterpolation=True)

    def cut(self, pyramid: Pyramid, planes: Iterable[Pixels]) -> None:
        """Fill the view's Y, U and V planes."""
        part = pyramid[self._level][self._part]
        height, width, channels = part.shape
        code = cv2.COLOR_BGRA2YUV_I420 if channels == 4 else cv2.COLOR_BGR2YUV_I420
        i420 = cv2.cvtColor(part, code)
        (luma, *chroma), rows, edge = planes, self._rows, cv2.BORDER_REPLICATE
        cv2.remap(i420[:height], self._luma, self._fractions, cv2.INTER_LINEAR, luma[rows], edge)
        for source, plane in zip(i420[height:].reshape(2, -1, width // 2), chroma, strict=True):
            filled = plane[rows.start // 2 : rows.stop // 2]
            cv2.remap(source, self._chroma, None, cv2.INTER_NEAREST, filled, edge)

    def cut_grey(self, pyramid: Pyramid, plane: Pixels) -> None:
        grey = cv2.cvtColor(pyramid[self._level][self._part], cv2.COLOR_BGR2GRAY)
        cv2.remap(grey, self._luma, self._fractions, cv2.INTER_LINEAR, plane)


class Warp:
    """Turns one camera's pictures into the model's views, undoing mounting and distortion.

    Unless they are to be `whole`, it leaves out what only comma's models read, which is half.
    """

    def __init__(self, lens: Lens, mount: Mount, whole: bool = True) -> None:
        self._views = [
            _View(view, slice(0, view.height) if whole else rows, lens, mount)
            for view, rows in ((ROAD_VIEW, ROAD_ROWS), (WIDE_VIEW, WIDE_ROWS))
        ]
        self._close = _View(CLOSE_VIEW, slice(0, CLOSE_VIEW.height), lens, mount)

    def __call__(self, picture: Pixels | Pyramid) -> Pixels:
        pyramid = picture if isinstance(picture, Pyramid) else Pyramid(picture)
        views = np.full(VIEWS_SHAPE, 128, np.uint8)
        for index, view in enumerate(self._views):
            view.cut(pyramid, (planes[index] for planes in split_views(views)))
        self._close.cut_grey(pyramid, close_view(views))
        return views
