"""Find when the computer itself stands still, as a virtual one does while its host is busy."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

Stall = tuple[float, float]  # its start and its end, on the wall clock
PERIOD, LATE = 0.003, 0.002  # s
HIGHEST = 99  # of real-time priorities


def _watch(core: int, duration: float) -> list[Stall]:
    os.sched_setaffinity(0, {core})
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(HIGHEST))
    stalls, end = [], time.time() + duration
    while (slept := time.time()) < end:
        time.sleep(PERIOD)
        if (woke := time.time()) > slept + PERIOD + LATE:
            stalls.append((slept + PERIOD, woke))
    return stalls


def watching(duration: float) -> Callable[[], list[Stall]]:
    """Sleep and wake on each core, ahead of every program. Return a way to get the late wakes.

    It takes the right to real-time priority.
    """
    cores = os.sched_getaffinity(0)
    pool = ProcessPoolExecutor(len(cores), multiprocessing.get_context("spawn"))
    watches = [pool.submit(_watch, core, duration) for core in cores]
    return lambda: sorted(stall for watch in watches for stall in watch.result())


def stalled(stalls: list[Stall], start: float, end: float) -> float:
    """Return for how long, between two times, either core stood still."""
    total = 0.0
    for first, last in stalls:
        if (overlap := min(last, end) - max(first, start)) > 0:
            total, start = total + overlap, min(last, end)
    return total
