"""The sounds, synthesised. Each has a rhythm and a pitch of its own, to be known without a look.

All lie between 500 and 2,700 Hz, which a small speaker can play above road noise.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RATE = 48_000  # samples a second
_EDGE = 0.004  # s over which a note swells and dies, or it would click
_REST = 0.0


class Tune(NamedTuple):
    notes: tuple[tuple[float, float], ...]  # Hz and s
    loudness: float  # of full scale
    alarm: bool = False  # harsh and sustained, rather than struck like a bell

    @property
    def length(self) -> float:
        return sum(length for _, length in self.notes)


# The most urgent first. A sound never cuts off one above it.
TUNES = {
    "collision": Tune(((2637, 0.06), (_REST, 0.04)) * 6, 1.0, alarm=True),
    "take_control": Tune(((1760, 0.2), (1245, 0.2)) * 2 + ((_REST, 0.2),), 1.0, alarm=True),
    "steering_fault": Tune(((622, 0.25), (_REST, 0.08)) * 3, 1.0, alarm=True),
    "disengage": Tune(((1047, 0.12), (698, 0.35)), 0.7),
    "steering_paused": Tune(((831, 0.16), (831, 0.16), (587, 0.4)), 0.8),
    "engage": Tune(((698, 0.12), (1047, 0.35)), 0.7),
    "warning": Tune(((932, 0.2), (932, 0.3)), 0.7),
    "lane_change_blocked": Tune(((554, 0.09), (_REST, 0.05), (554, 0.09), (523, 0.2)), 0.8),
    "lead_departed": Tune(((1319, 0.2), (_REST, 0.1), (1319, 0.2), (_REST, 0.1), (1319, 0.3)), 0.7),
    "green_light": Tune(((784, 0.11), (988, 0.11), (1175, 0.11), (1568, 0.45)), 0.7),
    "lane_change_waiting": Tune(((1480, 0.07), (1976, 0.16)), 0.4),
    "shadow_mode": Tune(((659, 0.7),), 0.5),
}


@functools.cache
def samples(name: str) -> NDArray[np.int16]:
    tune = TUNES[name]
    wave = np.concatenate([_note(pitch, length, tune.alarm) for pitch, length in tune.notes])
    scaled: NDArray[np.int16] = (wave * (32767 * tune.loudness / abs(wave).max())).astype(np.int16)
    return scaled


def _note(pitch: float, length: float, alarm: bool) -> NDArray[np.float64]:
    time = np.arange(round(length * RATE)) / RATE
    phase = 2 * np.pi * pitch * time
    edges = np.minimum(np.minimum(time, time[::-1]) / _EDGE, 1.0)
    if alarm:
        wave = np.sin(phase) + np.sin(3 * phase) / 3
    else:
        wave = (np.sin(phase) + np.sin(2 * phase) / 4) * np.exp(-3 * time / length)
    return np.asarray(wave * edges, np.float64)
