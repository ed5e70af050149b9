"""A stretch of our road as one of MetaDrive's blocks, which it paves, paints and kerbs itself."""

import math
from typing import Any

import numpy as np
from metadrive.component.block.base_block import BaseBlock
from metadrive.component.lane.metadrive_lane import MetaDriveLane
from metadrive.component.road_network.node_road_network import NodeRoadNetwork
from metadrive.constants import LineColor, LineType
from metadrive.utils.space import ParameterSpace

Points = list[list[float]]


class Curve(MetaDriveLane):  # type: ignore[misc]
    """A lane through points. MetaDrive's own arcs and straights cannot ease into a bend."""

    def __init__(self, points: Points, width: float = 0.0) -> None:
        super().__init__()
        self._points = np.array(points) @ (1, -1j)
        self._along = np.append(0.0, np.abs(np.diff(self._points)).cumsum())
        self._headings = np.unwrap(np.angle(np.gradient(self._points)))
        self.length, self.width = float(self._along[-1]), width

    def heading_theta_at(self, longitudinal: float) -> float:
        return float(np.interp(longitudinal, self._along, self._headings))

    def position(self, longitudinal: float, lateral: float) -> Any:
        heading = self.heading_theta_at(longitudinal)
        point = complex(np.interp(longitudinal, self._along, self._points))
        point += lateral * complex(-math.sin(heading), math.cos(heading))
        return np.array([point.real, point.imag])

    def width_at(self, longitudinal: float) -> float:
        return self.width


class Stretch(BaseBlock):  # type: ignore[misc]
    PARAMETER_SPACE = ParameterSpace({})
    block_network_type = NodeRoadNetwork

    def __init__(
        self,
        lanes: list[tuple[Points, float]],
        lines: list[tuple[Points, bool, bool]],
        kerbs: list[Points],
    ) -> None:
        """A lane has a width, and a line may be dashed and yellow. A pavement is on the right."""
        super().__init__(0, NodeRoadNetwork(), random_seed=0)
        self._lanes, self._lines, self._kerbs = lanes, lines, kerbs
        self._curves: list[Curve] = []  # each takes what it built away with it

    def _sample_topology(self) -> bool:
        return True

    def _curve(self, points: Points, width: float = 0.0) -> Curve:
        self._curves.append(Curve(points, width))
        return self._curves[-1]

    def create_in_world(self) -> None:
        for points, width in self._lanes:
            self._curve(points, width).construct_lane_in_block(self, None)
        for points, dashed, yellow in self._lines:
            line, colour = self._curve(points), LineColor.YELLOW if yellow else LineColor.GREY
            if dashed:
                line.construct_broken_line(self, 0.0, colour, LineType.BROKEN)
            else:
                line.construct_continuous_line(self, 0.0, colour, LineType.CONTINUOUS)
        for points in self._kerbs:
            self._curve(points).construct_sidewalk(self, 0.0)
