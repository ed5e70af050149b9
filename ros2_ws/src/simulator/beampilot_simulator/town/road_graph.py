"""Describe a network as the game describes its roads: chains of edges between coarse nodes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_simulator.road_graph import NODE_ERROR, NODE_SPACING, Chain, road_graph
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.network import Lane, Link, Network


@dataclass(frozen=True)
class Entry:
    """The first edge of a chain through a junction, where its light or sign stands."""

    nodes: tuple[int, int]
    position: tuple[float, float, float]
    links: list[Link]


@dataclass(frozen=True)
class Graph:
    message: msgs.RoadGraph
    governed: list[Entry]


def build_graph(network: Network) -> Graph:
    numbers = itertools.count()
    chains, governed = [], []

    def add(nodes: list[int], points: Floats, lanes: Sequence[Lane], limit: float) -> None:
        radius = sum(lane.width for lane in lanes) / 2
        chains.append(Chain(nodes, points, radius, "+" * len(lanes), limit))

    ends = {}
    for street in network.streets.values():
        points = _coarse(_middle([lane.line for lane in street.lanes], street.lanes), edges=1)
        nodes = [next(numbers) for _ in points]
        ends[street.id] = nodes[0], nodes[-1]
        add(nodes, points, street.lanes, street.speed_limit)
    for links in _side_by_side(network.links):
        source, target = links[0].source.street, links[0].target.street
        lanes = [link.source for link in links]
        # With a node of its own, no two edges join the same two nodes.
        points = _coarse(_middle([link.line for link in links], lanes), edges=2)
        nodes = [ends[source][1], *(next(numbers) for _ in points[2:]), ends[target][0]]
        add(nodes, points, lanes, min(network.streets[s].speed_limit for s in (source, target)))
        if any(link.light or link.sign for link in links):
            governed.append(Entry((nodes[0], nodes[1]), tuple(points[0].tolist()), links))
    return Graph(road_graph(chains, network.keep_left), governed)


def _side_by_side(links: Sequence[Link]) -> Iterator[list[Link]]:
    """Group links that join neighbouring lanes to neighbouring lanes. A fork makes two groups."""
    parallel = defaultdict(list)
    for link in sorted(links, key=lambda link: link.source.index):
        shift = link.target.index - link.source.index
        parallel[link.source.street, link.target.street, shift].append(link)
    for group in parallel.values():
        runs = itertools.groupby(enumerate(group), lambda item: item[1].source.index - item[0])
        for _, run in runs:
            yield [link for _, link in run]


def _middle(lines: Sequence[Line], lanes: Sequence[Lane]) -> Line:
    """Return the line halfway between the outer borders of some lanes."""
    first, last = lines[0], lines[-1]
    if len(lines) == 1:
        return first
    along = last.project(first.points[:, :2])[0]
    along[[0, -1]] = 0.0, last.length
    inside = np.concatenate([[True], (along[1:-1] > 0) & (along[1:-1] < last.length), [True]])
    width = sum(lane.width for lane in lanes)
    share = (width - lanes[0].width) / (2 * width - lanes[0].width - lanes[-1].width)
    points = first.points + (last.at(along) - first.points) * share
    return Line(points[inside], float(first.headings[0]))


def _coarse(line: Line, edges: int) -> Floats:
    """Return few points that stay close to a line, for at least so many edges."""
    corners = line.along[[0, *_corners(line, 0, len(line.along) - 1), -1]]
    least = edges if len(corners) == 2 else 1
    distances = [
        np.linspace(start, end, max(math.ceil((end - start) / NODE_SPACING), least), endpoint=False)
        for start, end in itertools.pairwise(corners)
    ]
    return line.at(np.concatenate([*distances, corners[-1:]]))


def _corners(line: Line, first: int, last: int) -> list[int]:
    """Return the points to keep between two, after Douglas and Peucker, with height counted."""
    if last - first < 2:
        return []
    points, along = line.points[first : last + 1], line.along[first : last + 1]
    share = (along - along[0]) / (along[-1] - along[0])
    misses = np.linalg.norm(points - points[0] - np.outer(share, points[-1] - points[0]), axis=1)
    if misses.max() <= NODE_ERROR:
        return []
    worst = first + int(misses.argmax())
    return [*_corners(line, first, worst), worst, *_corners(line, worst, last)]
