"""The paint on a street map, as quadrilaterals (n, 4, 3)."""

import itertools
from collections.abc import Iterator

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.solids import between
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.network import Network

LINE, DASH, PERIOD, STOP_LINE = 0.12, 3.0, 9.0, 0.45  # m


def stop_lines(network: Network) -> Floats:
    lines: list[Floats] = [np.empty((0, 4, 3))]
    for lane in network.lanes.values():
        links = network.exits[lane.id]
        if any(link.light or (link.sign and not link.u_turn) for link in links):
            bold = any(link.light or link.sign == TrafficSignal.STOP_SIGN for link in links)
            end = np.array([lane.line.length])
            lines.append(
                _strokes(lane.line, end - (STOP_LINE if bold else 2 * LINE), end, lane.width)
            )
    return np.concatenate(lines)


def lane_lines(network: Network) -> Iterator[Floats]:
    inward = -1 if network.keep_left else 1

    def solid(line: Line, offset: float) -> Floats:
        return between(line.beside(offset - LINE / 2), line.beside(offset + LINE / 2))

    for street in network.streets.values():
        kerb, middle = street.lanes[0], street.lanes[-1]
        yield solid(kerb.line, -inward * kerb.width / 2)
        yield solid(middle.line, inward * (middle.width / 2 - LINE))
        for lane, _ in itertools.pairwise(street.lanes):
            border = Line(lane.line.beside(inward * lane.width / 2))
            starts = np.arange(1.0, border.length - DASH, PERIOD)
            yield _strokes(border, starts, starts + DASH, LINE)


def _strokes(line: Line, starts: Floats, ends: Floats, width: float) -> Floats:
    heading = line.headings_at((starts + ends) / 2)
    left = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading]) * width / 2
    back, front = line.at(starts), line.at(ends)
    return np.stack([back - left, front - left, front + left, back + left], axis=1)
