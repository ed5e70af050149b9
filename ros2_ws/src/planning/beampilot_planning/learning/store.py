"""Learned values on disk: a JSON file for each vehicle and rack."""

import dataclasses
from pathlib import Path
from typing import Any

from beampilot_core import msgs
from beampilot_core.saved import ANY, DamagedError, SavedValues

__all__ = ["SAVED", "DamagedError", "Store"]

FORMAT = 1
# Resistance is left out: it belongs to the speed and the wind, not to the car.
SAVED = (
    *("steer_ratio", "understeer", "angle_offset", "steer_lag"),
    *("torque_gain", "torque_friction", "throttle_gain", "brake_gain"),
)


class Store:
    def __init__(self, folder: Path, info: msgs.VehicleInfo) -> None:
        self._file = SavedValues(folder, {"vehicle": info.name, "rack": info.rack}, FORMAT)
        self.path = self._file.path

    def load(self, nominal: msgs.LearnedValues) -> msgs.LearnedValues:
        """Return the saved values, or `nominal` if there are none."""
        values: dict[str, Any] = self._file.load(dict.fromkeys(SAVED, ANY)) or {}
        return dataclasses.replace(nominal, **values)

    def save(self, learned: msgs.LearnedValues) -> None:
        self._file.save({name: getattr(learned, name) for name in SAVED})
