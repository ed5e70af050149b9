import importlib
import itertools
import sys

import pytest

from beampilot_benches.board import axengine, maix

BRIDGE = "beampilot_vehicle_k7.board.bridge"


@pytest.fixture
def clock(monkeypatch):
    """The monotonic clock, which moves only when its `now` is set."""

    class Clock:
        now = 100.0

    monkeypatch.setattr("time.monotonic", lambda: Clock.now)
    return Clock


@pytest.fixture
def hardware(monkeypatch, clock):
    """The board's devices, with a black picture in the camera."""
    made = maix.Hardware(itertools.repeat(bytes(864 * 486 * 3)), lambda: clock.now)
    monkeypatch.setitem(sys.modules, "maix", made.module())
    yield made
    sys.modules.pop(BRIDGE, None)


@pytest.fixture
def make_bridge(hardware, tmp_path):
    return lambda: importlib.import_module(BRIDGE).Bridge(str(tmp_path))


@pytest.fixture
def npu(monkeypatch):
    monkeypatch.setitem(sys.modules, "axengine", axengine)
