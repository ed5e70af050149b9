"""Learned numbers on disk: a small JSON file for each thing that they are learned of."""

import json
import math
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from beampilot_core.files import set_aside, write_atomically

MAX_BYTES = 65_536
ANY = (-math.inf, math.inf)


class DamagedError(Exception):
    """The file could not be used, and has been set aside. The message says why and where."""


class NewerFormatError(OSError):
    """A later release wrote the file. Like any that cannot be read, it must be left as it is."""


class SavedValues:
    def __init__(self, folder: Path, owner: Mapping[str, str], version: int) -> None:
        # Names come from outside, so they only hint; the digest is what keeps owners apart.
        hint = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(owner.values()))[:60]
        digest = zlib.crc32(json.dumps(owner).encode())
        self.path = folder / f"{hint}-{digest:08x}.json"
        self._owner, self._version = owner, version

    def load(self, ranges: Mapping[str, tuple[float, float]]) -> dict[str, float] | None:
        """Return the values that `ranges` names and bounds, or None if none are saved."""
        if not self.path.exists():
            return None
        try:
            with self.path.open("rb") as file:
                saved = json.loads(file.read(MAX_BYTES))
            if isinstance(saved["format"], int) and saved["format"] > self._version:
                raise NewerFormatError(
                    f"{self.path} is in format {saved['format']!r:.20}, and this beampilot reads"
                    f" up to {self._version}: upgrade it"
                )
            if saved["format"] != self._version:
                raise ValueError(f"its format is {saved['format']!r:.20}, not {self._version}")
            values = {name: float(saved["values"][name]) for name in ranges}
            for name, (low, high) in ranges.items():
                if not low < values[name] < high:  # which NaN and infinity never are
                    raise ValueError(f"{name} is {values[name]:g}")
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            aside = set_aside(self.path)
            why = f"{error} is missing" if isinstance(error, KeyError) else error
            raise DamagedError(
                f"{self.path} is unusable ({why}); moved it to {aside.name}"
            ) from error
        return values

    def save(self, values: Mapping[str, float]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps({"format": self._version, **self._owner, "values": values}, indent=2)
        write_atomically(self.path, text + "\n")
