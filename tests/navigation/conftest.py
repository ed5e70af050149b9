import itertools

import numpy as np
import pytest

from beampilot_core import msgs, topics


@pytest.fixture
def road_graph():
    """Make a graph as the game would, from polylines and their lane strings.

    Lines are joined where they share a point. Every lane is 3.5 m wide.
    """

    def make(*roads, keep_left=False):
        numbers, rows = {}, []
        for points, lanes in roads:
            for ends in itertools.pairwise((*point, 0.0)[:3] for point in points):
                nodes = [numbers.setdefault(end, 7 * len(numbers) + 3) for end in ends]
                rows.append((*nodes, *ends, lanes))
        first, second, starts, ends, lanes = zip(*rows, strict=True)
        radii = np.array([1.75 * len(each) for each in lanes], np.float32)
        return msgs.RoadGraph(
            msgs.Header(), keep_left, np.array(first, np.uint32), np.array(second, np.uint32),
            np.array(starts, float).ravel(), np.array(ends, float).ravel(), radii, radii,
            list(lanes), np.full(len(rows), 12.0, np.float32), np.ones(len(rows), np.float32),
        )  # fmt: skip

    return make


@pytest.fixture
def make_trip(make_drive):
    """Return a drive with a trip, which keeps the trip's states and reasons as they change."""

    def make(trip, *, settings=(), **keys):
        drive = make_drive(trip=trip, settings=settings, **{"duration": 120, **keys})
        drive.states, drive.reasons = [], []

        def note(status):
            drive.trip = status
            for seen, value in ((drive.states, status.state), (drive.reasons, status.reason)):
                if seen[-1:] != [value]:
                    seen.append(value)

        drive.trip, drive.car = msgs.TripStatus(), drive.simulator.car.body
        drive.said = lambda words: any(words in reason for reason in drive.reasons)
        drive.watch(topics.TRIP, note)
        return drive

    return make
