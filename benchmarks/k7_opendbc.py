"""opendbc's K7, set up as the other K7 benchmarks compare with it."""

import logging
from collections.abc import Iterable
from typing import Any

from opendbc.car.hyundai.interface import CarInterface
from opendbc.car.hyundai.values import HyundaiFlags

from beampilot_vehicle_k7.car.dbc import POWERTRAIN, STEERING, Frame


def hybrid_k7() -> Any:
    logging.getLogger("carlog").setLevel(logging.ERROR)  # it misses the radar, on every tick
    params = CarInterface.get_non_essential_params("KIA_K7_2017")
    params.flags |= HyundaiFlags.HYBRID.value
    params.enableBsm = True
    interface = CarInterface(params)
    interface.update([])  # its parsers take up a message only once it has been asked for
    return interface


def packet(now: float, frames: Iterable[Frame]) -> list[tuple[int, list[tuple[int, bytes, int]]]]:
    """It knows no car with the steering unit on a bus of its own."""
    moved = [(f.address, f.data, POWERTRAIN if f.bus == STEERING else f.bus) for f in frames]
    return [(round(now * 1e9), moved)]
