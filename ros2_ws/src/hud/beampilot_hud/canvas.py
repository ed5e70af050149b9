"""Anti-aliased, translucent drawing on a BGR picture.

Text, icons and panels are rendered once and kept as sprites, so a frame costs little but blending.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_hud import typeface
from beampilot_hud.icons import Icon
from beampilot_hud.palette import INK, WHITE, Colour

LEAST_WIDTH, LEAST_HEIGHT = 560, 360  # points, which the layout needs
MARGIN = 12.0  # points between the instruments and the picture's edge
_CROWDED_SCALE, _GROWTH = 1.2, 0.8  # beyond that scale, instruments grow slower than the picture
_SHIFT = 4  # bits of a polygon's coordinates that lie below the pixel
_FAR_OUTSIDE = 30_000  # px; OpenCV's fixed-point arithmetic overflows not far beyond
_NEUTRAL = 128  # the shade of a glaze that changes nothing
_BANDS = 8  # the steps in which it fades, over a tenth of its height
_RIM = 26  # of 255
_LARGE_PANEL = 30_000  # px; few of these are kept
_MAX_LETTERS = 400  # more than any line has room for

Box = tuple[float, float, float, float]  # left, top, width and height


class Paint(NamedTuple):
    colour: Colour
    opacity: float


class _Sprite(NamedTuple):
    ink: Pixels  # the colour, already multiplied by its opacity
    clear: Pixels  # how much of the picture shows through, of 255


class Canvas:
    """Draws in place. Lengths are in *points*, which are pixels at 640x360 and grow with it."""

    def __init__(self, picture: Pixels) -> None:
        self.picture = picture
        self._rows, self._columns = picture.shape[:2]
        fit = min(self._columns / LEAST_WIDTH, self._rows / LEAST_HEIGHT)
        self.scale: float = min(fit, _CROWDED_SCALE * (fit / _CROWDED_SCALE) ** _GROWTH)  # px
        self.width: float = self._columns / self.scale
        self.height: float = self._rows / self.scale

    def glaze(self, corners: Floats, paints: Sequence[Paint], hole: Box | None = None) -> None:
        """Fill translucent polygons of equally many corners, less those corners that are NaN.

        They fade out toward the top of them all, and leave `hole` clear. Multiplying pixels costs
        ten times what adding them does, so each polygon adds what would blend it into a picture of
        the average shade there. The road's grain then shows through at full strength.
        """
        pixels = corners * self.scale
        known = np.isfinite(pixels[..., 0] + pixels[..., 1])
        fixed = _fixed(pixels)
        x, y, width, height = (side >> _SHIFT for side in cv2.boundingRect(fixed[known]))
        left, top = max(x - 1, 0), max(y - 1, 0)
        area = self.picture[top : max(y + height + 3, 0), left : max(x + width + 3, 0)]
        if not (area.size and known.any()):
            return
        rows, columns = area.shape[:2]
        average = cv2.mean(area[rows // 4 :: 16, columns // 4 : columns - columns // 4])[:3]
        neutral = _neutral(self._rows, self._columns)[:rows, :columns]
        sheet = neutral.copy()
        fixed -= np.array([left << _SHIFT, top << _SHIFT], np.int32)
        for polygon, kept, (colour, opacity) in zip(fixed, known, paints, strict=True):
            if len(outline := polygon[kept]) > 2:
                change = [
                    _NEUTRAL + opacity * (a - b) for a, b in zip(colour, average, strict=True)
                ]
                cv2.fillPoly(sheet, [outline], change, cv2.LINE_AA, _SHIFT)
        if hole:
            x, y, width, height = (round(length * self.scale) for length in hole)
            x, y = x - left, y - top
            sheet[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = _NEUTRAL
        for band in range(_BANDS if rows > 10 * _BANDS else 0):
            far = sheet[band * rows // (10 * _BANDS) : (band + 1) * rows // (10 * _BANDS)]
            weight = ((band + 1) / (_BANDS + 1)) ** 0.6
            cv2.convertScaleAbs(far, far, weight, _NEUTRAL * (1 - weight))
        brighter = cv2.subtract(sheet, neutral)
        cv2.add(cv2.subtract(area, cv2.subtract(neutral, sheet, sheet), sheet), brighter, area)

    def solids(self, corners: Floats, colours: Sequence[Sequence[float]]) -> None:
        """Fill polygons with nothing showing through, each over the ones before."""
        for fixed, colour in zip(_fixed(corners * self.scale), colours, strict=True):
            cv2.fillPoly(self.picture, [fixed], colour, cv2.LINE_AA, _SHIFT)

    def area(self, box: Box) -> Pixels:
        """Return the picture's own pixels in a box."""
        left, top, width, height = (round(length * self.scale) for length in box)
        return self.picture[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]

    def frame(self, colour: Colour, width: float) -> None:
        """Paint a border round the whole picture."""
        corner = (self._columns - 1, self._rows - 1)
        cv2.rectangle(self.picture, (0, 0), corner, colour, round(2 * width * self.scale))

    def panel(
        self, box: Box, colour: Colour = INK, opacity: float = 0.85, radius: float = 12.0
    ) -> None:
        """Fill a rounded box."""
        (left, top, width, height), scale = box, self.scale
        columns, rows = max(round(width * scale), 1), max(round(height * scale), 1)
        x, y, radius = round(left * scale), round(top * scale), radius * scale
        if columns * rows < _LARGE_PANEL:
            self._stamp(_small_panel(columns, rows, radius, colour, opacity), x, y)
            return
        sprite = _large_panel(columns, rows, radius, colour, opacity)
        if opacity < 1 or min(x, y) < 0:
            self._stamp(sprite, x, y)
            return
        # Only the rows with corners in them need blending.
        ends = math.ceil(radius)
        self._stamp(_Sprite(sprite.ink[:ends], sprite.clear[:ends]), x, y)
        self._stamp(_Sprite(sprite.ink[-ends:], sprite.clear[-ends:]), x, y + rows - ends)
        middle = self.picture[y + ends : y + rows - ends, x : x + columns]
        middle[:] = sprite.ink[ends : ends + middle.shape[0], : middle.shape[1]]

    def disc(self, x: float, y: float, size: float, colour: Colour) -> None:
        pixels = max(round(size * self.scale), 1)
        self._stamp_centred(_small_panel(pixels, pixels, pixels, colour, 1.0), x, y)

    def icon(
        self, icon: Icon, x: float, y: float, size: float, colour: Colour, turn: float = 0.0
    ) -> None:
        """Draw an icon around a point, turned anticlockwise by `turn` radians."""
        pixels, degrees = max(round(size * self.scale), 1), 2 * round(math.degrees(turn) / 2)
        self._stamp_centred(_icon(icon, pixels, colour, degrees), x, y)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        size: float,
        colour: Colour = WHITE,
        align: float = 0.0,
        bold: bool = False,
    ) -> None:
        """Write a line with its capitals centred on `y`. `align` is 0 for left and 1 for right."""
        if text:
            pixels = round(size * self.scale) or 1
            left = x * self.scale - (align * typeface.width(text, bold) + typeface.MARGIN) * pixels
            top = y * self.scale - (1 - typeface.CAP_HEIGHT / 2) * pixels
            self._stamp(_text(text, pixels, colour, bold), round(left), round(top))

    def text_width(self, text: str, size: float, bold: bool = False) -> float:
        return typeface.width(text, bold) * (round(size * self.scale) or 1) / self.scale

    def shortened(self, text: str, size: float, width: float, bold: bool = False) -> str:
        """Return `text`, cut short with an ellipsis if it is wider than `width`."""
        text = text[:_MAX_LETTERS]
        while (excess := self.text_width(text, size, bold) / width) > 1 and len(text) > 1:
            text = text[: max(int(len(text) / excess) - 1, 0)].rstrip() + "…"
        return text

    def wrapped(self, text: str, size: float, width: float, bold: bool = False) -> list[str]:
        """Return `text` as no line, one, or two of about the same length."""
        text = text[:_MAX_LETTERS]
        if (whole := self.text_width(text, size, bold)) <= width:
            return [text] if text else []
        room = int(len(text) * min(width / whole, 0.58))
        if (cut := text.rfind(" ", 0, room + 1)) < 1:
            return [self.shortened(text, size, width, bold)]
        return [self.shortened(line, size, width, bold) for line in (text[:cut], text[cut + 1 :])]

    def _stamp_centred(self, sprite: _Sprite, x: float, y: float) -> None:
        half = len(sprite.ink) / 2
        self._stamp(sprite, round(x * self.scale - half), round(y * self.scale - half))

    def _stamp(self, sprite: _Sprite, left: int, top: int) -> None:
        ink, clear = sprite
        bottom, right = top + ink.shape[0], left + ink.shape[1]
        if left < 0 or top < 0 or right > self._columns or bottom > self._rows:
            x, y = max(left, 0), max(top, 0)
            right, bottom = min(right, self._columns), min(bottom, self._rows)
            if right <= x or bottom <= y:
                return
            inside = np.s_[y - top : bottom - top, x - left : right - left]
            ink, clear, left, top = ink[inside], clear[inside], x, y
        area = self.picture[top:bottom, left:right]
        cv2.add(cv2.multiply(area, clear, None, 1 / 255), ink, area)


def _fixed(pixels: Floats) -> NDArray[np.int32]:
    # Unlike `clip`, these two also get rid of NaN.
    inside = np.fmin(np.fmax(pixels, -_FAR_OUTSIDE), _FAR_OUTSIDE)
    return np.asarray(inside * 2**_SHIFT, np.int32, order="C")


@functools.lru_cache(maxsize=1)
def _neutral(rows: int, columns: int) -> Pixels:
    return np.full((rows, columns, 3), _NEUTRAL, np.uint8)


def _sprite(mask: Pixels, colour: Colour, opacity: float = 1.0, gamma: float = 1.0) -> _Sprite:
    planes = cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR)
    ink, clear = (cv2.LUT(planes, table) for table in _tables(colour, opacity, gamma))
    return _Sprite(np.asarray(ink, np.uint8), np.asarray(clear, np.uint8))


@functools.cache
def _tables(colour: Colour, opacity: float, gamma: float) -> _Sprite:
    """Return a sprite's pixel for each value of its mask."""
    cover = opacity * np.linspace(0.0, 1.0, 256)[None, :, None] ** gamma
    return _Sprite((cover * colour + 0.5).astype(np.uint8), (255.5 - 255 * cover).astype(np.uint8))


def _panel(columns: int, rows: int, radius: float, colour: Colour, opacity: float) -> _Sprite:
    # Only the corners are worked out. The row and the column between them are then repeated.
    radius = min(radius, columns / 2, rows / 2)
    small = (min(side, 2 * math.ceil(radius) + 1) for side in (columns, rows))
    x, y = (abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius for side in small)
    outside = np.hypot(np.maximum(x, 0), np.maximum(y, 0)[:, None])
    mask = (255 * (radius + 0.5 - outside).clip(0, 1)).astype(np.uint8)
    across, down = np.ones(len(x), int), np.ones(len(y), int)
    across[len(x) // 2] += columns - len(x)
    down[len(y) // 2] += rows - len(y)
    corners = _sprite(mask, colour, opacity)
    if colour == INK:  # a faint rim, or it would vanish by night
        rim = (1 - abs(radius - 0.5 - outside)).clip(0, 1)
        corners.ink[:] += (_RIM * rim).astype(np.uint8)[..., None]
    return _Sprite(*(plane.repeat(across, axis=1).repeat(down, axis=0) for plane in corners))


_small_panel = functools.lru_cache(maxsize=256)(_panel)
_large_panel = functools.lru_cache(maxsize=12)(_panel)


@functools.lru_cache(maxsize=256)
def _icon(icon: Icon, size: int, colour: Colour, degrees: int) -> _Sprite:
    return _sprite(icon.mask(size, math.radians(degrees)), colour)


@functools.lru_cache(maxsize=256)
def _text(text: str, size: int, colour: Colour, bold: bool) -> _Sprite:
    # Blending in sRGB starves thin light strokes, and this gives them their weight back.
    return _sprite(typeface.mask(text, size, bold), colour, gamma=0.8)
