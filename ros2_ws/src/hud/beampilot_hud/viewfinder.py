"""Fit a picture to a frame of any size and shape."""

import cv2
import numpy as np
from cv2.typing import MatLike

from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens
from beampilot_core.pictures import cropped, lens_of
from beampilot_hud import palette

LEAST_SHOWN = 0.6  # of the picture's width or height; a stranger shape gets bars instead


def fitted(
    preview: msgs.CompressedImage, info: msgs.CameraInfo, width: int, height: int
) -> tuple[Pixels, Lens] | None:
    """Return the picture, cropped and scaled, and the lens that then fits. None if it is broken."""
    if not info.width * info.height or not preview.data.size:
        return None
    if (decoded := cv2.imdecode(preview.data, cv2.IMREAD_COLOR)) is None:
        return None
    rows, columns = decoded.shape[:2]
    lens = lens_of(info).resized(columns, rows)
    least, most = sorted((width / columns, height / rows))
    zoom = min(most, least / LEAST_SHOWN)
    size = min(round(columns * zoom), width), min(round(rows * zoom), height)
    across, down = (max(round(side / zoom), 1) for side in size)
    left, top = max(columns - across, 0) // 2, max(rows - down, 0) // 2
    picture = decoded[top : top + down, left : left + across]
    lens = cropped(lens, left, top, picture.shape[1], picture.shape[0]).resized(*size)
    lens = cropped(lens, -((width - size[0]) // 2), -((height - size[1]) // 2), width, height)
    return _centred(picture, size, width, height), lens


def letterboxed(picture: Pixels, width: int, height: int) -> Pixels:
    """Return the whole of a picture in a frame of that size."""
    rows, columns = picture.shape[:2]
    zoom = min(width / columns, height / rows)
    size = max(round(columns * zoom), 1), max(round(rows * zoom), 1)
    return _centred(picture, size, width, height)


def _centred(picture: MatLike, size: tuple[int, int], width: int, height: int) -> Pixels:
    """Return the picture scaled to `size`, between bars."""
    if picture.shape[1::-1] != size:
        sampling = cv2.INTER_AREA if 2 * size[0] <= picture.shape[1] else cv2.INTER_LINEAR
        picture = cv2.resize(picture, size, interpolation=sampling)
    if size != (width, height):
        left, top = (width - size[0]) // 2, (height - size[1]) // 2
        bars = top, height - size[1] - top, left, width - size[0] - left
        picture = cv2.copyMakeBorder(picture, *bars, cv2.BORDER_CONSTANT, value=palette.GROUND)
    return np.ascontiguousarray(picture, np.uint8)
