"""Cut comma's two model views out of any calibrated camera's picture.

The *views* travel as one 512x512 I420 picture, the road view above the wide view. As an array
that is 768 rows of 512 bytes: 512 rows of Y, then the U plane, then the V plane.
"""

import math

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import OPTICAL_FROM_BODY, Lens, Mount, project

ROAD_VIEW = Lens(512, 256, 910.0, 910.0, 256.0, 47.6)
WIDE_VIEW = Lens(512, 256, 455.0, 455.0, 256.0, 151.8)
VIEWS_SHAPE = (768, 512)

# Bilinear sampling starts to skip thin, distant markings beyond this many pixels a sample.
_MAX_STRIDE = 1.5


def source_pixels(view: Lens, lens: Lens, mount: Mount) -> Floats:
    """Return, for each pixel of a level `view`, the camera pixel (u, v) that it shows."""
    u, v = np.meshgrid(np.arange(view.width), np.arange(view.height))
    rays = np.stack([(u - view.cx) / view.fx, (v - view.cy) / view.fy, np.ones(u.shape)], axis=-1)
    return project(rays @ OPTICAL_FROM_BODY, lens, mount)


def split_views(views: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    """Return the Y (2, 256, 512), U and V (2, 128, 256) planes, road view first, uncopied."""
    chroma = views[512:].reshape(2, 2, 128, 256)
    return views[:512].reshape(2, 256, 512), chroma[0], chroma[1]


class _View:
    """Lookup tables from one view to the camera's picture, halved `level` times."""

    def __init__(self, view: Lens, lens: Lens, mount: Mount) -> None:
        self.level = max(0, math.ceil(math.log2(lens.fx / view.fx / _MAX_STRIDE)))
        pixels = np.nan_to_num(source_pixels(view, lens, mount), nan=-1.0)
        pixels = ((pixels + 0.5) / 2**self.level - 0.5).clip(-1, 32000).astype(np.float32)
        self.luma = cv2.convertMaps(pixels, np.empty(0), cv2.CV_16SC2)
        self.chroma = cv2.convertMaps(pixels[::2, ::2] / 2, np.empty(0), cv2.CV_16SC2)


class Warp:
    """Turns one camera's BGR pictures into the model's views, undoing mounting and distortion."""

    def __init__(self, lens: Lens, mount: Mount) -> None:
        self._views = [_View(view, lens, mount) for view in (ROAD_VIEW, WIDE_VIEW)]

    def __call__(self, picture: Pixels) -> Pixels:
        views = np.empty(VIEWS_SHAPE, np.uint8)
        sources = {level: _planes(picture, level) for level in {v.level for v in self._views}}
        for index, view in enumerate(self._views):
            tables = (view.luma, view.chroma, view.chroma)
            for source, table, out in zip(
                sources[view.level], tables, split_views(views), strict=True
            ):
                cv2.remap(source, *table, cv2.INTER_LINEAR, out[index], cv2.BORDER_REPLICATE)
        return views


def _planes(picture: Pixels, level: int) -> tuple[Pixels, Pixels, Pixels]:
    """Return the Y, U and V planes of a BGR picture halved `level` times."""
    step = 2**level
    # I420 needs even sides. Cropping the far edges leaves every pixel's position unchanged.
    height, width = (side // (2 * step) * 2 for side in picture.shape[:2])
    cropped = picture[: height * step, : width * step]
    scaled = (
        cv2.resize(cropped, (width, height), interpolation=cv2.INTER_AREA) if level else cropped
    )
    i420 = np.asarray(cv2.cvtColor(scaled, cv2.COLOR_BGR2YUV_I420), np.uint8)
    u, v = i420[height:].reshape(2, height // 2, width // 2)
    return i420[:height], u, v
