"""A steering rack's curve, from the game's steering input to the angle of the front wheels."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beampilot_core.daemon import Log
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.numeric import clamp
from beampilot_core.saved import NewerFormatError

FORMAT = 1  # of the file
MIN_LINEAR, MAX_LOCK = 0.05, 1.5  # rad


@dataclass(frozen=True)
class Rack:
    """The angle is `linear * u + cubic * u**3` radians for an input u from -1 to 1."""

    linear: float
    cubic: float = 0.0

    @classmethod
    def fitted(cls, inputs: Sequence[float], angles: Sequence[float]) -> "Rack":
        u = np.array(inputs)
        terms = np.stack([u, u**3, np.ones_like(u)], axis=1)  # the last takes up a bent wheel
        linear, cubic, _ = np.linalg.lstsq(terms, np.array(angles), rcond=None)[0].tolist()
        return cls(linear, cubic)

    @property
    def usable(self) -> bool:
        """Whether more input always gives more angle, and to the side that it should."""
        rising = self.linear >= MIN_LINEAR and self.linear + 3 * self.cubic > 0
        return rising and max(self.linear, self.angle(1.0)) < MAX_LOCK

    def angle(self, steering: float) -> float:
        return self.linear * steering + self.cubic * steering**3

    def steering(self, angle: float) -> float:
        """Return the input that gives `angle`, or comes closest."""
        lock = self.angle(1.0)
        angle = clamp(angle, -lock, lock)
        u = angle / lock
        for _ in range(6):  # Newton's method
            if abs(miss := self.angle(u) - angle) < 1e-7:
                break
            u = clamp(u - miss / (self.linear + 3 * self.cubic * u * u), -1, 1)
        return u


TYPICAL = Rack(math.radians(33))


def rack_name(lock: float) -> str:
    """The game names no racks, but those of one model differ in their lock."""
    return f"{lock:.0f} degrees"


class Racks:
    """The racks that have been measured, kept in `path` if there is one."""

    def __init__(self, path: Path | None, log: Log) -> None:
        self._path, self._log = path, log
        self._known: dict[str, Rack] = {}
        if path is None or not path.exists():
            return
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] > FORMAT:
                raise NewerFormatError("a later beampilot wrote it: upgrade this one")
            self._known = {key: Rack(*map(float, terms)) for key, terms in saved["racks"].items()}
        except OSError as error:
            self._path = None  # what could not be read must not be overwritten
            log.warning(f"cannot read {path}: {error.strerror or error}")
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            log.warning(f"{path} is damaged; moved it to {set_aside(path).name}")

    def find(self, model: str, lock: float) -> Rack | None:
        rack = self._known.get(f"{model}, {rack_name(lock)}")
        return rack if rack and rack.usable else None

    def add(self, model: str, lock: float, rack: Rack) -> None:
        self._known[f"{model}, {rack_name(lock)}"] = rack
        if self._path is None:
            return
        racks = {key: (each.linear, each.cubic) for key, each in self._known.items()}
        saved = {"format": FORMAT, "racks": racks}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps(saved, indent=2) + "\n", durable=False)
        except OSError as error:
            self._log.warning(f"cannot save {self._path}: {error.strerror}")
