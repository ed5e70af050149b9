"""Choose what to follow in one picture: the middle of the lane, the model's path, or a blend."""

import math
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp, lagged, ramp, toward, value_at
from beampilot_planning.unmarked import NEAR, UnmarkedRoad

FRAME_PERIOD = 0.05  # s
HAND_OVER = 0.5  # s from lane mode to laneless, or back
WIDTH_TIME = 3.0  # s over which the lane's width is averaged
MAX_WIDTH_ERROR = 0.3  # m that one picture counts for; a dip or a crest distorts it by far more
SCALE_NOISE, MAX_SCALE = 0.04, 1.25  # of the usual width over that in one picture
# Lines are offsets from straight ahead, which suits them to the near road only.
LINES_FULL, LINES_GONE = 25.0, 60.0  # m
UNSEEN = 1e3  # m, the uncertainty beyond a curve's end


class Sighting(NamedTuple):
    """Points of the line to follow, at the distances along it that were asked for."""

    x: Floats
    y: Floats
    std: Floats


class LaneChoice:
    def __init__(self) -> None:
        self.width = 3.6
        self.lane_weight = 0.0  # 1 in lane mode, 0 in laneless mode
        self.trust = 0.0  # that there is a road to follow at all
        self.edges = UnmarkedRoad()
        self._frames = self._width_samples = 0

    def sight(
        self, model: msgs.ModelOutput, distances: Floats, camera_forward: float, use_lines: bool
    ) -> Sighting:
        """Return the line to follow in base_link, `distances` metres along it."""
        left, right = model.lane_lines[model.LEFT], model.lane_lines[model.RIGHT]
        near = _near(left)
        width = float(left.y[near] - right.y[near])
        # Lines that are too far apart are not both ours, as where a slip road leaves.
        plausible = ramp(width, 5.5, 4.8) * ramp(width, 2.0, 2.4)
        on_left, on_right = (
            ramp(line.probability, 0.3, 0.7) * ramp(float(line.std[near]), 0.8, 0.4)
            for line in (left, right)
        )
        scale = 1.0
        if min(on_left, on_right) > 0.5:
            on_left, on_right = on_left * plausible, on_right * plausible
            if plausible == 1.0:
                self._measure(width)
                scale = self._scale(width)
        on_lines = on_left + on_right - on_left * on_right if use_lines else 0.0
        step = FRAME_PERIOD / HAND_OVER if self._frames else 1.0
        self.lane_weight = toward(self.lane_weight, on_lines, step)
        self._frames += 1

        x, y = scale * model.path.x + camera_forward, scale * model.path.y
        path = _resample(x, y, model.path.std, distances)
        self.trust = max(on_lines, ramp(float(np.interp(NEAR, distances, path.std)), 0.8, 0.4))
        self.edges.update(model)
        if self.edges.two_way:
            path = path._replace(y=path.y + self.edges.shift(model, distances - camera_forward))
        if self.edges.two_way == 1.0:
            self._measure(self.edges.lane_width)
        if self.lane_weight == 0.0:
            return path
        # Where one line is better than the other, the lane's usual width stands in for the other.
        share = clamp((on_left + 1e-3) / (on_left + on_right + 2e-3), 0.0, 1.0)
        centre = scale * (share * left.y + (1 - share) * right.y) + (0.5 - share) * self.width
        x = scale * (share * left.x + (1 - share) * right.x)
        std = share * left.std + (1 - share) * right.std
        lane = _resample(x + camera_forward, centre, std, distances)
        weight = np.interp(distances, (LINES_FULL, LINES_GONE), (self.lane_weight, 0.0))
        # The lines also give way wherever they are far less sure than the path.
        weight *= np.minimum((2 * path.std + 0.2) / lane.std, 1.0) ** 2
        # Move the path over to meet the lane, or the blend from one to the other would be a bend.
        join = int(distances.searchsorted(LINES_FULL))
        path = path._replace(
            y=path.y + weight[join] * (lane.y[join] - path.y[join]) * (distances > LINES_FULL)
        )
        return Sighting(*(p + weight * (c - p) for p, c in zip(path, lane, strict=True)))

    def _scale(self, width: float) -> float:
        """Return what undoes a dip or a crest, which makes the lane look nearer or further off."""
        ratio = toward(self.width / width, 1.0, SCALE_NOISE)
        return clamp(ratio, 1 / MAX_SCALE, MAX_SCALE)

    def _measure(self, width: float) -> None:
        memory = min(self._width_samples * FRAME_PERIOD, WIDTH_TIME)
        if memory == WIDTH_TIME:
            width = toward(self.width, width, MAX_WIDTH_ERROR)
        self.width = lagged(self.width, width, FRAME_PERIOD, memory + 1e-3)
        self._width_samples += 1

    def has_room(self, model: msgs.ModelOutput, side: int) -> bool:
        """Return whether there is another lane on the left (1) or the right (-1)."""
        own, far = (model.LEFT, model.FAR_LEFT) if side > 0 else (model.RIGHT, model.FAR_RIGHT)
        line, room = model.lane_lines[own], math.inf
        if model.road_edges:
            edge = model.road_edges[0 if side > 0 else 1]
            room = side * (value_at(NEAR, edge.x, edge.y) - value_at(NEAR, line.x, line.y))
            room -= value_at(NEAR, edge.x, edge.std)
        return model.lane_lines[far].probability > 0.5 and room > 0.6 * self.width


def _near(line: msgs.Curve) -> int:
    return int((line.x >= NEAR).argmax())


def _resample(x: Floats, y: Floats, std: Floats, distances: Floats) -> Sighting:
    along: Floats = np.empty(len(x))
    along[0] = x[0]
    along[1:] = np.hypot(x[1:] - x[:-1], y[1:] - y[:-1])
    along = along.cumsum()
    return Sighting(
        np.interp(distances, along, x),
        np.interp(distances, along, y),
        np.interp(distances, along, std, right=UNSEEN) + 1e-3,
    )
