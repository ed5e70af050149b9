"""Steer one family's scenarios toward near misses, with SciPy's differential evolution."""

import math
from collections.abc import Callable

import joblib
import numpy as np
from scipy.optimize import differential_evolution

from beampilot.search.families import DIMENSIONS, FAMILIES, scenario
from beampilot.search.trial import Stack, margin
from beampilot.suite import Run
from beampilot_core.arrays import Floats
from beampilot_simulator.scenario import MAX_SEED

GENERATIONS, SMALLEST_POPULATION = 6, 8


def explore(family: str, drives: int, seed: int, stack: Stack, keep: Callable[[Run], None]) -> None:
    """Make `drives` drives, and pass each to `keep` with its scenario's `keys`."""
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    population = rng.random((max(drives // GENERATIONS, SMALLEST_POPULATION), DIMENSIONS))
    left = drives

    def margins(points: Floats) -> Floats:
        nonlocal left
        chosen = points.T[:left].tolist()
        drawn = [scenario(family, point, int(rng.integers(MAX_SEED))) for point in chosen]
        found, left = np.full(points.shape[1], math.inf), left - len(drawn)
        jobs = (joblib.delayed(stack.drive)(keys) for keys in drawn)
        runs = joblib.Parallel(return_as="generator", batch_size=1)(jobs)
        for index, (run, keys) in enumerate(zip(runs, drawn, strict=True)):
            found[index] = margin(run)
            keep({"scenario": family, "seed": keys["seed"], **run, "keys": keys})
        return found

    # Each point competes only with its own offspring, so the population stays varied.
    differential_evolution(
        margins, [(0.0, 1.0)] * DIMENSIONS, strategy="rand1bin", init=population, seed=rng,
        maxiter=math.ceil(drives / len(population)) - 1, tol=0.0, atol=-1.0, recombination=0.5,
        polish=False, vectorized=True, updating="deferred",
    )  # fmt: skip
