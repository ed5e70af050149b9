"""Lines of text as masks, in Aileron, the typeface that comes with Pillow.

Pillow takes a millisecond over a sentence, and figures change on every frame. So each letter is
rendered once, and lines are set from those.
"""

import functools
import itertools
import math
import string
import unicodedata

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from beampilot_core.arrays import Pixels

CAP_HEIGHT, DESCENT = 0.7, 0.26  # of the type size
MARGIN = 0.1  # of the type size, on each side of a line, for letters that overhang
_SPACE = 0.27  # of the type size; Aileron's own is too narrow to read at a glance
# Pillow has the regular weight alone, so letters are thickened all round, by this much of the size.
_STROKE, _BOLD_STROKE = 0.006, 0.022
_DASHES = str.maketrans(dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-"))
_MEASURING_SIZE = 1000
_FINE_SIZE = 48  # px; smaller type is set larger and shrunk, which spaces its letters evenly


@functools.lru_cache(maxsize=1024)
def width(text: str, bold: bool) -> float:
    """Return the width of a line, in type sizes."""
    return sum(_advances(_plain(text), bold))


def mask(text: str, size: int, bold: bool) -> Pixels:
    """Return how much the line covers each pixel. Its baseline lies `size` rows down."""
    text, fine = _plain(text), math.ceil(_FINE_SIZE / size)
    _render_digits(size * fine, bold)
    rows = math.ceil((1 + DESCENT) * size)
    columns = math.ceil((width(text, bold) + 2 * MARGIN) * size)
    line = np.zeros((rows * fine, (columns + 2 * size) * fine), np.uint8)
    pens = itertools.accumulate(_advances(text, bold), initial=0.0)
    for letter, pen in zip(text, pens, strict=False):
        if not letter.isspace():
            glyph, left = _glyph(letter, size * fine, bold), round(pen * size * fine)
            place = line[: len(glyph), left : left + glyph.shape[1]]
            place |= glyph[:, : place.shape[1]]
    shrunk = cv2.resize(line[:, : columns * fine], (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(shrunk, np.uint8)


def _plain(text: str) -> str:
    """Pillow has little more than ASCII, and a letter reads better with no accent than as a box."""
    parts = unicodedata.normalize("NFKD", text).translate(_DASHES)
    return "".join(part for part in parts if not unicodedata.combining(part))


def _advances(text: str, bold: bool) -> list[float]:
    return [_advance(letter, after, bold) for letter, after in itertools.pairwise(text + " ")]


@functools.lru_cache(maxsize=4096)
def _advance(letter: str, after: str, bold: bool) -> float:
    """Return how far the pen moves from one letter to the next, kerning included."""
    if letter.isspace():
        return _SPACE
    after = "" if after.isspace() or letter.isdigit() else after  # figures hold steadier unkerned
    return max(_length(letter + after) - _length(after), 0.0) + (_BOLD_STROKE if bold else _STROKE)


@functools.lru_cache(maxsize=4096)
def _length(letters: str) -> float:
    return _font(_MEASURING_SIZE).getlength(letters) / _MEASURING_SIZE


@functools.lru_cache(maxsize=32)
def _render_digits(size: int, bold: bool) -> None:
    """Get them all over with at once, so that a figure which counts never holds up a frame."""
    for digit in string.digits:
        _glyph(digit, size, bold)


@functools.lru_cache(maxsize=1024)
def _glyph(letter: str, size: int, bold: bool) -> Pixels:
    columns = math.ceil((_advance(letter, " ", bold) + 3 * MARGIN) * size)
    image = Image.new("L", (columns, int((1 + DESCENT) * size)))
    origin, stroke = (round(MARGIN * size), size), size * (_BOLD_STROKE if bold else _STROKE)
    ImageDraw.Draw(image).text(origin, letter, 255, _font(size), "ls", stroke_width=stroke)
    return np.asarray(image)


@functools.lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
