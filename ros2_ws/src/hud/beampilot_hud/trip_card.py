"""The trip's card: the next turn, the light ahead, a small map, and how far it is to go."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core import frames, msgs
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.msgs import TrafficSignal, TripStatus
from beampilot_core.trip_states import TRIP_STATES
from beampilot_hud import icons, palette
from beampilot_hud.canvas import MARGIN, Box, Canvas
from beampilot_hud.instruments import COLUMN
from beampilot_hud.readings import Note, Trip
from beampilot_hud.streets import Streets
from beampilot_hud.wording import Units, distance_text

LIGHT_COLOURS = {
    TrafficSignal.GO: palette.GREEN,
    TrafficSignal.YELLOW: palette.AMBER,
    TrafficSignal.RED: palette.CORAL,
}
METRES_A_POINT = 2.0
_HEAD, _MAP, _FOOT = 36.0, 78.0, 24.0  # the heights of the card's parts
_CAR_DOWN = 0.78  # of the map's height
_SLACK = 40.0  # m that the car may move before the sheet is drawn again
_REACH = METRES_A_POINT * math.hypot(COLUMN / 2, _CAR_DOWN * _MAP) + _SLACK
_SHIFT = 3  # bits of a coordinate that lie below the pixel
_STREET, _ROUTE = 80, 255  # shades on the sheet
# What each shade adds to the card's dark ground.
_GLOW = np.array(
    [np.interp(range(256), (0, _STREET, _ROUTE), (0, 60, add)) for add in (215, 150, 72)], np.uint8
).T.reshape(1, 256, 3)
_TURNS = {1: icons.TURN_LEFT, -1: icons.TURN_RIGHT}


def trip_note(status: TripStatus) -> Note | None:
    """Return what the trip is doing, unless that is simply driving."""
    if status.state == status.DRIVING:
        return None
    if status.state == status.WAITING_FOR_SIGNAL:
        return Note(f"stopping for {status.reason}", palette.AMBER)
    return Note(status.reason or TRIP_STATES[status.state], palette.BLUE)


class _Sheet(NamedTuple):
    """The map around a place, with north up, and what it was drawn from."""

    shades: Pixels
    x: float
    y: float
    sources: tuple[object, ...]


class TripCard:
    def __init__(self) -> None:
        self._sheet: _Sheet | None = None

    def draw(self, canvas: Canvas, trip: Trip, streets: Streets | None, units: Units) -> None:
        status, top = trip.status, canvas.height - MARGIN - _HEAD - _MAP - _FOOT
        canvas.panel((MARGIN, top, COLUMN, _HEAD + _MAP + _FOOT), opacity=0.9, radius=15)
        turns = status.next_turn in _TURNS and status.turn_distance < status.remaining
        ahead = status.turn_distance if turns else status.remaining
        if trip.route:
            y, icon = top + _HEAD / 2 + 1, _TURNS[status.next_turn] if turns else icons.FLAG
            canvas.icon(icon, MARGIN + 23, y, 21, palette.WHITE)
            canvas.text(distance_text(ahead, units), MARGIN + 42, y, 20, bold=True)
            if trip.light:
                canvas.disc(MARGIN + COLUMN - 19, y, 13, LIGHT_COLOURS[trip.light.action])
            stops = f" · {status.stops_left} stops" if status.stops_left > 1 else " to go"
            left = distance_text(status.remaining, units) + stops
            y = top + _HEAD + _MAP + _FOOT / 2 - 1
            canvas.text(left, MARGIN + COLUMN / 2, y, 12.5, palette.MUTED, 0.5)
        if trip.pose:
            self._draw_map(canvas, (MARGIN, top + _HEAD, COLUMN, _MAP), trip, trip.pose, streets)

    def _draw_map(
        self, canvas: Canvas, box: Box, trip: Trip, pose: msgs.Pose, streets: Streets | None
    ) -> None:
        """Turn the sheet so that the car heads up the map."""
        at, sheet, sources = pose.position, self._sheet, (streets, trip.route, canvas.scale)
        zoom = canvas.scale / METRES_A_POINT  # px a metre
        moved = math.hypot(at.x - sheet.x, at.y - sheet.y) if sheet else math.inf
        if sheet is None or moved > _SLACK or sheet.sources != sources:
            shades = _draw_sheet(at.x, at.y, zoom, trip, streets)
            self._sheet = sheet = _Sheet(shades, at.x, at.y, sources)

        area, yaw = canvas.area(box), frames.angles(pose.orientation)[2]
        rows, columns = area.shape[:2]
        cos, sin, middle = math.cos(yaw), math.sin(yaw), (len(sheet.shades) - 1) / 2
        u, v = middle + (at.x - sheet.x) * zoom, middle - (at.y - sheet.y) * zoom
        x, y = (columns - 1) / 2, _CAR_DOWN * rows
        turn = np.array([[sin, cos, x - sin * u - cos * v], [-cos, sin, y + cos * u - sin * v]])
        shown = cv2.warpAffine(sheet.shades, turn, (columns, rows))
        cv2.add(area, cv2.LUT(cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR), _GLOW), area)
        canvas.icon(
            icons.POINTER, box[0] + COLUMN / 2, box[1] + _CAR_DOWN * _MAP, 14, palette.WHITE
        )


def _draw_sheet(x: float, y: float, zoom: float, trip: Trip, streets: Streets | None) -> Pixels:
    half = math.ceil(_REACH * zoom)
    sheet = np.zeros((2 * half + 1, 2 * half + 1), np.uint8)

    def placed(points: Floats) -> NDArray[np.int32]:
        pixels = (points - (x, y)) * (zoom, -zoom) + half
        return np.asarray(pixels * 2**_SHIFT, np.int32, order="C")

    if streets:
        # Drawing hairlines and widening them is many times quicker than drawing wide ones.
        lines = list(placed(streets.around(x, y, _REACH).ends[..., :2]))
        cv2.polylines(sheet, lines, False, _STREET, 1, cv2.LINE_AA, _SHIFT)
        pen = 2 * round(2 * zoom) + 1
        cv2.dilate(sheet, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pen, pen)), sheet)
    if route := trip.route:
        here, end = max(round(route.end - trip.status.remaining), 0), round(route.end) + 1
        stations = np.s_[here : min(end, here + 6 * round(_REACH))]
        if len(points := placed(np.array([route.x[stations], route.y[stations]]).T)):
            line = cv2.approxPolyDP(points, 2**_SHIFT / 2, closed=False)
            cv2.polylines(sheet, [line], False, _ROUTE, math.ceil(5 * zoom), cv2.LINE_AA, _SHIFT)
            if here + len(points) >= end:
                goal, radius = points[-1].tolist(), round(9 * zoom * 2**_SHIFT)
                cv2.circle(sheet, goal, radius, _ROUTE, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    return sheet
