"""Calibrations on disk: a file for each camera."""

import math
from pathlib import Path

from beampilot_core import msgs
from beampilot_core.camera import Mount
from beampilot_core.files import set_aside
from beampilot_core.saved import SavedValues

FORMAT = 1
_ANGLES = (-math.pi / 2, math.pi / 2)
_RANGES = {"height": (0.1, 10.0), "pitch": _ANGLES, "yaw": _ANGLES}


class Store:
    """The file also holds the mounting that was given, for whoever changes that means it."""

    def __init__(self, folder: Path, setup: msgs.CameraSetup) -> None:
        self._file = SavedValues(folder, {"camera": setup.camera}, FORMAT)
        self._given = {f"given_{name}": float(getattr(setup.mount, name)) for name in _RANGES}

    def load(self) -> Mount | None:
        values = self._file.load(_RANGES | dict(zip(self._given, _RANGES.values(), strict=True)))
        if values is None or any(abs(values[k] - given) > 1e-3 for k, given in self._given.items()):
            return None
        return Mount(values["height"], values["pitch"], values["yaw"])

    def save(self, mount: Mount) -> None:
        self._file.save({name: getattr(mount, name) for name in _RANGES} | self._given)

    def withdraw(self) -> None:
        """Keep a calibration that no longer holds from being driven with after a restart."""
        set_aside(self._file.path)
