"""The HUD's icons, as strokes and fills in a square from -1 to 1, with y down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from beampilot_core.arrays import Pixels

Outline = Sequence[tuple[float, float]]
_FINE = 4  # times larger that an icon is drawn, before it is shrunk
_SHIFT = 3  # bits below the pixel


@dataclass(frozen=True, eq=False)
class Icon:
    strokes: Sequence[Outline] = ()
    fills: Sequence[Outline] = ()
    pen: float = 0.2

    def mirrored(self) -> "Icon":
        strokes, fills = (
            [[(-x, y) for x, y in outline] for outline in outlines]
            for outlines in (self.strokes, self.fills)
        )
        return Icon(strokes, fills, self.pen)

    def mask(self, size: int, turn: float) -> Pixels:
        """Return how much it covers each pixel, turned anticlockwise by `turn` radians."""
        side = size * _FINE
        cos, sin = math.cos(turn), math.sin(turn)
        spin = np.array([[cos, -sin], [sin, cos]]) * side / 2
        strokes, fills = (
            [((each @ spin + (side - 1) / 2) * 2**_SHIFT).astype(np.int32) for each in outlines]
            for outlines in (self.strokes, self.fills)
        )
        fine = np.zeros((side, side), np.uint8)
        cv2.polylines(fine, strokes, False, 255, max(round(self.pen * side / 2), 1), shift=_SHIFT)
        cv2.fillPoly(fine, fills, 255, shift=_SHIFT)
        return np.asarray(cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def _arc(x: float, y: float, radius: float, start: float = 0.0, end: float = 360.0) -> Outline:
    """The angles are in degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, end, round(abs(end - start) / 12) + 1)).tolist()
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


WHEEL = Icon(
    [_arc(0, 0, 0.84), [(-0.8, -0.06), (0.8, -0.06)], [(0, 0), (0, 0.8)]], [_arc(0, 0.02, 0.32)]
)
WARNING = Icon(
    [[(0, -0.8), (0.88, 0.74), (-0.88, 0.74), (0, -0.8)], [(0, -0.22), (0, 0.16)]],
    [_arc(0, 0.45, 0.11)],
    0.16,
)
INFO = Icon([_arc(0, 0, 0.84), [(0, -0.04), (0, 0.42)]], [_arc(0, -0.38, 0.12)], 0.16)
PAUSE = Icon([_arc(0, 0, 0.84), *([(x, -0.3), (x, 0.3)] for x in (-0.22, 0.22))], pen=0.16)
TURN_LEFT = Icon(
    [
        [(0.6, 0.8), *_arc(0.1, 0.2, 0.5, 0, -90), (-0.7, -0.3)],
        [(-0.28, -0.76), (-0.74, -0.3), (-0.28, 0.16)],
    ],
    pen=0.24,
)
LANE_CHANGE = Icon(
    [
        [(0.4, 0.85), (0.4, 0.45), (-0.4, -0.15), (-0.4, -0.8)],
        [(-0.8, -0.42), (-0.4, -0.83), (0, -0.42)],
    ]
)
BLINKER_LEFT = Icon(
    fills=[[(-1, 0), (0, -0.8), (0, -0.34), (0.9, -0.34), (0.9, 0.34), (0, 0.34), (0, 0.8)]]
)
TRAFFIC_LIGHT = Icon(
    [[*_arc(0, -0.48, 0.44, 180, 360), *_arc(0, 0.48, 0.44, 0, 180), (-0.44, -0.48)]],
    [_arc(0, -0.48, 0.11), _arc(0, -0.04, 0.11), _arc(0, 0.46, 0.24)],
    0.13,
)
CAR = Icon(  # from behind
    [
        [(-0.66, -0.1), (-0.46, -0.62), (0.46, -0.62), (0.66, -0.1)],
        *([(x, 0.5), (x, 0.68)] for x in (-0.66, -0.54, 0.54, 0.66)),
    ],
    [
        [(-0.74, -0.14), (0.74, -0.14), (0.86, 0.02), (0.86, 0.52), (-0.86, 0.52), (-0.86, 0.02)],
        *(_arc(x, 0.17, 0.15) for x in (-0.52, 0.52)),  # fills that overlap leave holes
    ],
    0.16,
)
FLAG = Icon([[(-0.55, 0.85), (-0.55, -0.8)]], [[(-0.55, -0.88), (0.8, -0.36), (-0.55, 0.16)]])
POINTER = Icon(fills=[[(0, -1), (0.8, 0.9), (0, 0.45), (-0.8, 0.9)]])
RADAR = Icon([[(-0.8, 0.35), (0, -0.35), (0.8, 0.35)]], pen=0.34)
TURN_RIGHT, BLINKER_RIGHT = TURN_LEFT.mirrored(), BLINKER_LEFT.mirrored()
LANE_CHANGE_RIGHT = LANE_CHANGE.mirrored()
