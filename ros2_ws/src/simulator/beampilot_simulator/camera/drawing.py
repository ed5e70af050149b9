"""Fill outlines, to a fraction of a pixel."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels

SHIFT = 4  # fractional bits in the coordinates that OpenCV draws


def fixed(pixels: Floats) -> NDArray[np.int32]:
    """Return pixels in the fixed-point form that OpenCV draws with `shift=SHIFT`."""
    return np.rint(pixels * (1 << SHIFT)).astype(np.int32, order="C")


def fill_each(
    picture: Pixels | Floats,
    outlines: Iterable[NDArray[np.int32]],
    colours: Iterable[Sequence[float]],
    edge: int = cv2.LINE_8,
) -> None:
    """Draw convex, `fixed` outlines in order, each in the next of the colours."""
    for outline, colour in zip(outlines, colours, strict=False):
        cv2.fillConvexPoly(picture, outline, colour, edge, SHIFT)


def fill(picture: Pixels, outlines: Floats, colours: Floats) -> None:
    """Draw convex outlines in order, supersampled if they are small together."""
    x, y, width, height = cv2.boundingRect(outlines.reshape(-1, 2).astype(np.float32))
    left, top = max(x, 0), max(y, 0)
    area = picture[top : max(y + height + 1, 0), left : max(x + width + 1, 0)]
    if not area.size:
        return
    height, width = area.shape[:2]
    if height * width < 6000:
        canvas = cv2.resize(area, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        # Pixel centres are whole numbers, so doubling moves them by a half.
        polygons = fixed(2 * outlines - (2 * left - 0.5, 2 * top - 0.5))
        fill_each(np.asarray(canvas, np.uint8), polygons, colours.tolist(), cv2.LINE_8)
        cv2.resize(canvas, (width, height), area, interpolation=cv2.INTER_AREA)
    else:
        fill_each(area, fixed(outlines - (left, top)), colours.tolist(), cv2.LINE_AA)
