"""The HUD's picture, made small enough for a network."""

import functools
from typing import Any

import cv2

from beampilot_core import msgs
from beampilot_core.pictures import from_image, to_jpeg

MAX_WIDTH = 1280  # px
QUALITY = 80


@functools.lru_cache(maxsize=1)  # every viewer gets the same
def compressed(image: msgs.Image) -> msgs.CompressedImage:
    picture: Any = from_image(image)
    if (zoom := MAX_WIDTH / image.width) < 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return to_jpeg(picture, image.header, QUALITY)
