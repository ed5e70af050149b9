"""Anti-aliased, translucent drawing on a BGR picture.

Text and panels are rendered once and kept as sprites, so a frame costs little but blending.
"""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from beampilot_core.arrays import Floats, Pixels
from beampilot_hud.palette import INK, WHITE, Colour

DESIGN_WIDTH, DESIGN_HEIGHT = 640, 360
_CAP_HEIGHT = 0.7  # of the type size
_SHIFT = 4  # bits of a polygon's coordinates that lie below the pixel
_FAR_OUTSIDE = 30_000  # px; OpenCV's fixed-point arithmetic overflows not far beyond


class _Sprite(NamedTuple):
    ink: Pixels  # the colour, already multiplied by its opacity
    clear: Pixels  # how much of the picture shows through, of 255


class Canvas:
    """Draws in place. Lengths are in *points*, which are pixels at 640x360 and grow with it."""

    def __init__(self, picture: Pixels) -> None:
        self.picture = picture
        rows, columns = picture.shape[:2]
        self.scale: float = min(columns / DESIGN_WIDTH, rows / DESIGN_HEIGHT)  # pixels a point
        self.width: float = columns / self.scale
        self.height: float = rows / self.scale

    def polygon(self, corners: Floats, colour: Colour, opacity: float, fade: bool = False) -> None:
        """Fill a polygon, less its NaN corners. With `fade`, it thins out toward its top."""
        pixels = corners[np.isfinite(corners).all(axis=1)] * self.scale
        if len(pixels) < 3:
            return
        # Of a run of corners off one side, only the ends matter, and the rest widen the area.
        off = pixels[:, 0].clip(-1, self.picture.shape[1]) // self.picture.shape[1]
        keep = off == 0
        keep[[0, -1]] = True
        keep[1:-1] |= (off[1:-1] != off[:-2]) | (off[1:-1] != off[2:])
        pixels = pixels[keep]
        fixed = (pixels.clip(-_FAR_OUTSIDE, _FAR_OUTSIDE) * 2**_SHIFT).astype(np.int32)
        x, y, width, height = (side >> _SHIFT for side in cv2.boundingRect(fixed))
        left, top = max(x - 1, 0), max(y - 1, 0)
        area = self.picture[top : max(y + height + 3, 0), left : max(x + width + 3, 0)]
        if not area.size:
            return
        painted = area.copy()
        fixed -= (left << _SHIFT, top << _SHIFT)
        cv2.fillPoly(painted, [fixed], colour, cv2.LINE_AA, _SHIFT)
        if fade and (rows := len(area) // 3):
            by_row = np.linspace(0.0, 1.0, rows, dtype=np.float32)[:, None] ** 0.6
            weights = cv2.repeat(by_row, 1, area.shape[1])
            cv2.blendLinear(painted[:rows], area[:rows], weights, 1 - weights, painted[:rows])
        cv2.addWeighted(painted, opacity, area, 1 - opacity, 0.0, area)

    @contextmanager
    def sparing(self, left: float, top: float, right: float, bottom: float) -> Iterator[None]:
        """Keep a box clear of whatever is drawn inside the `with` block."""
        x0, y0, x1, y1 = (max(round(side * self.scale), 0) for side in (left, top, right, bottom))
        kept = self.picture[y0:y1, x0:x1].copy()
        yield
        self.picture[y0:y1, x0:x1] = kept

    def panel(
        self,
        box: tuple[float, float, float, float],
        colour: Colour = INK,
        opacity: float = 0.74,
        radius: float = 10.0,
    ) -> None:
        """Fill a rounded box, given as left, top, width and height."""
        left, top, width, height = (round(length * self.scale) for length in box)
        self._stamp(_panel(width, height, radius * self.scale, colour, opacity), left, top)

    def text(
        self, text: str, x: float, y: float, size: float, colour: Colour = WHITE, align: float = 0.0
    ) -> None:
        """Write a line with its capitals centred on `y`. `align` is 0 for left and 1 for right."""
        pixels = self._type_size(size)
        sprite = _text(text, pixels, colour)
        left = x * self.scale - align * sprite.ink.shape[1]
        self._stamp(sprite, round(left), round(y * self.scale - (1 - _CAP_HEIGHT / 2) * pixels))

    def text_width(self, text: str, size: float) -> float:
        return _text_width(text, self._type_size(size)) / self.scale

    def shortened(self, text: str, size: float, width: float) -> str:
        """Return `text`, cut short with dots if it is wider than `width`."""
        while (excess := self.text_width(text, size) / width) > 1 and len(text) > 3:
            text = text[: max(int(len(text) / excess) - 3, 0)] + "..."
        return text

    def _type_size(self, size: float) -> int:
        return max(round(size * self.scale), 1)

    def _stamp(self, sprite: _Sprite, left: int, top: int) -> None:
        rows, columns = sprite.ink.shape[:2]
        area = self.picture[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
        if area.size:
            y, x = max(-top, 0), max(-left, 0)
            inside = np.s_[y : y + area.shape[0], x : x + area.shape[1]]
            behind = cv2.multiply(area, sprite.clear[inside], scale=1 / 255)
            cv2.add(behind, sprite.ink[inside], area)


def _sprite(coverage: Floats, colour: Colour) -> _Sprite:
    opacity = np.dstack([coverage.astype(np.float32)] * 3)
    ink = opacity * np.array(colour, np.float32) + 0.5
    return _Sprite(ink.astype(np.uint8), (255.5 - 255 * opacity).astype(np.uint8))


@functools.lru_cache(maxsize=64)
def _panel(width: int, height: int, radius: float, colour: Colour, opacity: float) -> _Sprite:
    radius = min(radius, width / 2, height / 2)
    # How far each pixel lies outside the box that joins the centres of the corners.
    x, y = (
        (abs(np.arange(side, dtype=np.float32) + 0.5 - side / 2) - side / 2 + radius).clip(min=0)
        for side in (width, height)
    )
    return _sprite(opacity * (radius + 0.5 - np.hypot(x, y[:, None])).clip(0, 1), colour)


@functools.lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)  # Aileron, which comes with Pillow


@functools.lru_cache(maxsize=512)
def _text_width(text: str, size: int) -> int:
    return math.ceil(_font(size).getlength(text))


@functools.lru_cache(maxsize=256)
def _text(text: str, size: int, colour: Colour) -> _Sprite:
    mask = Image.new("L", (_text_width(text, size) + 1, math.ceil(1.3 * size)))
    ImageDraw.Draw(mask).text((0, size), " ".join(text.splitlines()), 255, _font(size), "ls")
    # Blending in sRGB starves thin strokes, and this gives them their weight back.
    return _sprite((np.asarray(mask) / 255) ** 0.75, colour)
