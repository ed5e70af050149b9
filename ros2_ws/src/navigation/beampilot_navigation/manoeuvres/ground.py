"""A map of the ground around the car: how far each point is from what it must not touch."""

import math
from collections.abc import Generator, Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.boxes import STOREY
from beampilot_core.numeric import clamp
from beampilot_navigation.car import Car
from beampilot_navigation.rays import Rays
from beampilot_navigation.roads import Indices, RoadMap
from beampilot_navigation.situation import Pose, Situation

Points = NDArray[np.complexfloating[Any, Any]]  # x + iy

CELL, PROBE_SPACING = 0.1, 0.5  # m
BEHIND, BESIDE = 12.0, 12.0  # m that the map reaches
FAN, FAN_RANGE = 256, 30.0  # rays round the car for what is too thin for the probes; m
DEPTH = 8.0  # m that a probe looks down
STEP_SHARE, STEPS, MAX_SLOPE = 0.115, (0.13, 0.28), 0.35  # of the car's height; m; rise per metre
VERGE = 0.75  # m beyond a road's lanes; the car keeps its margin from there, as from a wall
SHIFT = 4  # fractional bits of OpenCV's drawing


class Ground:
    """A strip that runs from behind `origin` to `length` ahead of it. Its rim is a wall."""

    def __init__(self, origin: Pose, length: float, car: Car) -> None:
        self._origin, self._car = origin, car
        self._turn = complex(math.cos(origin.yaw), -math.sin(origin.yaw))
        shape = round(2 * BESIDE / CELL), round((BEHIND + length) / CELL)
        self._free = np.zeros(shape, np.uint8)
        self._free[1:-1, 1:-1] = 1
        self._clearance: Floats = np.zeros(shape, np.float32)
        along = np.linspace(-car.tail, car.nose, math.ceil(car.length / 0.45) + 1)
        across = np.linspace(-car.width / 2, car.width / 2, math.ceil(car.width / 0.45) + 1)
        self._body = (along[:, None] + 1j * across).ravel()

    def survey(self, now: Situation, rays: Rays) -> Generator[None, None, bool]:
        """Mark steps, slopes, drops and walls. Return whether the rays were answered."""
        origin, stride = self._origin, round(PROBE_SPACING / CELL)
        rows, columns = np.mgrid[: self._free.shape[0] : stride, : self._free.shape[1] : stride]
        spots = self._to_map(columns + 1j * rows).ravel()

        def lifted(points: Points, height: float = 0.0) -> Floats:
            x, y = points.real, points.imag
            return np.column_stack([x, y, now.heights(x, y) + height])

        tops = lifted(spots, now.car.height + 0.5)
        depths = yield from rays.cast(tops, tops - (0.0, 0.0, DEPTH))
        rim = FAN_RANGE * np.exp(1j * np.linspace(0.0, math.tau, FAN, endpoint=False))
        middle = now.pose.ahead(now.car.centre)
        hub = np.full(FAN, complex(middle.x, middle.y))
        walls = yield from rays.walls(lifted(hub), lifted(hub + rim))
        if depths is None or walls is None:
            return False

        height = (tops[:, 2] - np.minimum(depths, DEPTH)).reshape(rows.shape)
        rough = ~np.isfinite(depths).reshape(rows.shape)
        step = clamp(STEP_SHARE * now.car.height, *STEPS)
        for heights, marks in ((height, rough), (height.T, rough.T)):
            climb = np.diff(heights, axis=0)
            # A step is a climb that its neighbours do not share. A slope is one that they do.
            usual = cv2.medianBlur(climb.astype(np.float32), 3)
            bad = (abs(climb - usual) > step) | (abs(usual) > MAX_SLOPE * PROBE_SPACING)
            marks[1:] |= bad & (climb > 0)
            marks[:-1] |= bad & (climb < 0)
            marks[:-1] |= bad & (climb > 0) & (heights[:-1] < origin.z - 1.0)
        blocked = np.zeros_like(self._free)
        blocked[::stride, ::stride] = rough
        self._free[cv2.dilate(blocked, np.ones((stride + 2, stride + 2), np.uint8)) > 0] = 0
        self.block(walls)
        return True

    def block(self, points: Floats) -> None:
        for cell in self._to_cells(points[:, 0] + 1j * points[:, 1]):
            cv2.circle(self._free, (round(cell.real), round(cell.imag)), 1, (0,), -1)

    def settle(self, now: Situation, allowed: Iterable[Floats] | None) -> None:
        """Add the standing vehicles, and keep to the `allowed` outlines if there are any."""
        free = self._free.copy()
        if allowed is not None:
            road = np.zeros_like(free)
            for outline in allowed:
                self._fill(road, outline[:, 0] + 1j * outline[:, 1], 1)
            free &= road
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
        for v in now.vehicles:
            if v.standing and abs(v.z - now.pose.z) < STOREY:
                box = (corners.real * v.length + 1j * corners.imag * v.width) * np.exp(1j * v.yaw)
                self._fill(free, box + complex(v.x, v.y), 0)
        self._clearance = cv2.distanceTransform(free, cv2.DIST_L2, 5).astype(
            np.float32
        ) * np.float32(CELL)

    def clearance(self, x: Floats, y: Floats, yaw: Floats) -> Floats:
        """Return the room around the car at poses of its rear axle."""
        body = (x + 1j * y)[..., None] + np.exp(1j * yaw)[..., None] * self._body
        least: Floats = self.room(body).min(axis=-1)
        return least

    def room(self, points: Points) -> Floats:
        cells, (rows, columns) = self._to_cells(points) + (0.5 + 0.5j), self._free.shape
        row, column = cells.imag.astype(np.intp), cells.real.astype(np.intp)
        room: Floats = self._clearance[row.clip(0, rows - 1), column.clip(0, columns - 1)]
        return room

    def _to_cells(self, points: Points) -> Points:
        here = complex(self._origin.x, self._origin.y)
        return ((points - here) * self._turn + complex(BEHIND, BESIDE)) / CELL

    def _to_map(self, cells: Points) -> Points:
        here = complex(self._origin.x, self._origin.y)
        return (cells * CELL - complex(BEHIND, BESIDE)) / self._turn + here

    def _fill(self, image: Pixels, outline: Points, value: int) -> None:
        cells = self._to_cells(outline) * 2**SHIFT
        corners = np.column_stack([cells.real, cells.imag]).round().astype(np.int32)
        cv2.fillConvexPoly(image, corners, (value,), shift=SHIFT)


def carriageways(roads: RoadMap, pose: Pose, reach: float, heading: Floats | None) -> list[Floats]:
    """Return the outlines of the lanes near a pose: all of them, or those that run our way.

    `heading` holds rows of x, y and our direction there.
    """
    arcs: Indices = roads.around(pose.x, pose.y, reach)
    _, _, height = roads.place(arcs, pose.x, pose.y)
    middles = (roads.start[arcs] + roads.end[arcs]) / 2
    apart = np.hypot(middles[:, 0] - pose.x, middles[:, 1] - pose.y) - roads.length[arcs] / 2
    kept = abs(height - pose.z) < STOREY + 0.1 * apart.clip(0.0)
    if heading is not None:
        nearest = ((middles[:, None, :2] - heading[:, :2]) ** 2).sum(axis=2).argmin(axis=1)
        kept &= np.cos(roads.heading[arcs] - heading[nearest, 2]) > 0.3
    arcs = arcs[kept]
    start, end = np.full(len(arcs), -1.0), roads.length[arcs] + 1.0  # so that bends have no gaps
    left, right = -0.5, roads.lanes[arcs] - 0.5
    corners = [
        roads.points(arcs, along, roads.lane_offset(arcs, along, lane) + verge)
        for along, lane, verge in (
            (start, left, VERGE),
            (end, left, VERGE),
            (end, right, -VERGE),
            (start, right, -VERGE),
        )
    ]
    return list(np.stack(corners, axis=1))
