"""Learned values on disk: a JSON file for each vehicle and rack."""

import dataclasses
import hashlib
import json
import math
import re
from pathlib import Path

from beampilot_core import msgs
from beampilot_core.files import set_aside, write_atomically

FORMAT = 1
MAX_BYTES = 65_536
# Resistance is left out: it belongs to the speed and the wind, not to the car.
SAVED = (
    *("steer_ratio", "understeer", "angle_offset", "steer_lag"),
    *("torque_gain", "torque_friction", "throttle_gain", "brake_gain"),
)


class DamagedError(Exception):
    """The file could not be used, and has been set aside. The message says why and where."""


class NewerFormatError(OSError):
    """A later release wrote the file. Like any that cannot be read, it must be left as it is."""


class Store:
    def __init__(self, folder: Path, info: msgs.VehicleInfo) -> None:
        # Names come from outside, so they only hint; the digest is what keeps cars apart.
        self._car = {"vehicle": info.name, "rack": info.rack}
        hint = re.sub(r"[^A-Za-z0-9]+", "-", f"{info.name}-{info.rack}")[:60]
        digest = hashlib.sha256(json.dumps(self._car).encode()).hexdigest()[:8]
        self.path = folder / f"{hint}-{digest}.json"

    def load(self, nominal: msgs.LearnedValues) -> msgs.LearnedValues:
        """Return the saved values, or `nominal` if there are none."""
        if not self.path.exists():
            return nominal
        try:
            with self.path.open("rb") as file:
                saved = json.loads(file.read(MAX_BYTES))
            if isinstance(saved["format"], int) and saved["format"] > FORMAT:
                raise NewerFormatError(
                    f"{self.path} is in format {saved['format']!r:.20}, and this beampilot reads"
                    f" up to {FORMAT}: upgrade it"
                )
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']!r:.20}, not {FORMAT}")
            values = {name: float(saved["values"][name]) for name in SAVED}
            if not all(map(math.isfinite, values.values())):
                raise ValueError("a value is not finite")
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            aside = set_aside(self.path)
            why = f"{error} is missing" if isinstance(error, KeyError) else error
            raise DamagedError(
                f"{self.path} is unusable ({why}); moved it to {aside.name}"
            ) from error
        return dataclasses.replace(nominal, header=nominal.header, **values)

    def save(self, learned: msgs.LearnedValues) -> None:
        values = {name: getattr(learned, name) for name in SAVED}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps({"format": FORMAT, **self._car, "values": values}, indent=2)
        write_atomically(self.path, text + "\n")
