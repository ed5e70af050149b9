"""Wall time from a picture being ready to the first command that uses it."""

import itertools
import time
from collections import Counter

from beampilot_core import frames, msgs
from beampilot_core.stamps import header, seconds, stamp

_KEPT = 20  # pictures that may be waiting for a command


def frame_ready(captured: float) -> msgs.TimeReference:
    """Return the note that a camera sends along with a picture."""
    return msgs.TimeReference(header(captured, frames.CAMERA_LEVEL), stamp(time.time()), "wall")


class Latency:
    def __init__(self) -> None:
        self._ready: dict[float, float] = {}
        # By milliseconds to three digits, of which a drive of any length has only so many.
        self._counts: Counter[float] = Counter()

    def picture(self, note: msgs.TimeReference) -> None:
        self._ready[seconds(note.header.stamp)] = seconds(note.time_ref)
        if len(self._ready) > _KEPT:
            del self._ready[min(self._ready)]

    def command(self, command: msgs.ControlCommand) -> None:
        if (ready := self._ready.pop(seconds(command.frame_stamp), None)) is not None:
            self._counts[float(f"{(time.time() - ready) * 1e3:.3g}")] += 1

    def percentiles(self) -> dict[str, float | None]:
        return {f"p{rank}": self._percentile(rank) for rank in (50, 99)}

    def _percentile(self, rank: int) -> float | None:
        delays, wanted = sorted(self._counts), self._counts.total() * rank / 100
        totals = itertools.accumulate(self._counts[delay] for delay in delays)
        return next((ms for ms, total in zip(delays, totals, strict=True) if total >= wanted), None)
