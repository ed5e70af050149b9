"""Time the HUD in each of its states, on the messages of simulated drives.

python -m benchmarks.hud [--size 640x480] [--only NAME...]

A frame's time is the CPU time of one thread to take in its messages, decode the JPEG and draw.
It is the least of three runs, each with empty caches, which leaves out the machine's other work.
"""

import argparse
import time

import cv2
import numpy as np

from beampilot_hud import canvas, typeface
from tools.hud_states import STATES, State, frames, make_hud

RUNS = 3
WARM_UP = 10  # frames, in which the letters of the first words are rendered


def measure(state: State, size: str) -> list[float]:
    for cached in (*vars(canvas).values(), *vars(typeface).values()):
        getattr(cached, "cache_clear", tuple)()
    (hud, _), costs = make_hud(state, size), []
    for now, letters in frames(state):
        started = time.thread_time()
        for letter in letters:
            hud.receive(*letter)
        hud.draw(now)
        costs.append(1000 * (time.thread_time() - started))
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", default="640x480")
    parser.add_argument("--only", nargs="+", choices=STATES, default=list(STATES), metavar="NAME")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"{options.size + ', ms':24} median    p99  worst  worst at first")
    every: list[float] = []
    for name in options.only:
        costs = np.min([measure(STATES[name], options.size) for _ in range(RUNS)], axis=0).tolist()
        every += costs[WARM_UP:]
        print(_row(name, costs[WARM_UP:]), f"{max(costs[:WARM_UP]):6.2f}")
    print(_row(f"all {len(every)} frames", every))


def _row(name: str, costs: list[float]) -> str:
    return f"{name:24} " + " ".join(f"{ms:6.2f}" for ms in np.percentile(costs, [50, 99, 100]))


if __name__ == "__main__":
    main()
