"""Wall time from a picture being ready to the first command that uses it."""

import time
from array import array

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.stamps import header, seconds, stamp

_KEPT = 20  # pictures that may be waiting for a command


def frame_ready(captured: float) -> msgs.TimeReference:
    """Return the note that a camera sends along with a picture."""
    return msgs.TimeReference(header(captured, frames.CAMERA_LEVEL), stamp(time.time()), "wall")


class Latency:
    def __init__(self) -> None:
        self._ready: dict[float, float] = {}
        self._samples = array("f")

    def picture(self, note: msgs.TimeReference) -> None:
        self._ready[seconds(note.header.stamp)] = seconds(note.time_ref)
        if len(self._ready) > _KEPT:
            del self._ready[min(self._ready)]

    def command(self, command: msgs.ControlCommand) -> None:
        if (ready := self._ready.pop(seconds(command.frame_stamp), None)) is not None:
            self._samples.append((time.time() - ready) * 1e3)

    def percentiles(self) -> dict[str, float | None]:
        return {
            f"p{rank}": float(np.percentile(self._samples, rank)) if self._samples else None
            for rank in (50, 99)
        }
