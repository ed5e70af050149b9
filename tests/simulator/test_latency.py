import pickle
import random
from types import SimpleNamespace

import pytest

from beampilot_core import msgs
from beampilot_core.stamps import header, stamp
from beampilot_simulator.latency import Latency


@pytest.fixture
def answer(monkeypatch):
    """Return a function that has pictures answered, each after some milliseconds."""
    clock = SimpleNamespace()
    monkeypatch.setattr("beampilot_simulator.latency.time", clock)
    note = msgs.TimeReference(header(1.0, "camera"), stamp(100.0), "wall")
    command = msgs.ControlCommand(frame_stamp=stamp(1.0))

    def after(latency, delays):
        for delay in delays:
            clock.time = lambda delay=delay: 100.0 + delay / 1e3
            latency.picture(note)
            latency.command(command)

    return after


def test_percentiles_of_1_to_200_ms(answer):
    latency = Latency()
    assert latency.percentiles() == {"p50": None, "p99": None}
    answer(latency, range(200, 0, -1))
    assert latency.percentiles() == {"p50": 100.0, "p99": 198.0}


def test_more_pictures_take_no_more_memory(answer):
    latency, chance, sizes = Latency(), random.Random(0), []
    for count in (2000, 10_000):
        answer(latency, (chance.uniform(8.0, 12.0) for _ in range(count)))
        sizes.append(len(pickle.dumps(latency)))
    assert sizes[1] < 1.1 * sizes[0]
