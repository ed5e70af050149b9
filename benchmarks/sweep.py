"""Run a seeded drive many times over, on every core."""

import argparse
from collections.abc import Callable, Iterator
from typing import TypeVar

import joblib

T = TypeVar("T")


def add_sweep_arguments(parser: argparse.ArgumentParser, drives: int) -> None:
    parser.add_argument("--drives", type=int, default=drives)
    parser.add_argument("--seed", type=int, default=0, help="of the first drive")
    parser.add_argument("--jobs", type=int, default=-1)


def sweep(
    run: Callable[..., T], options: argparse.Namespace, *arguments: object
) -> Iterator[tuple[int, T]]:
    """Yield each seed with what `run` returns for it."""
    seeds = range(options.seed, options.seed + options.drives)
    jobs = (joblib.delayed(run)(seed, *arguments) for seed in seeds)
    results = joblib.Parallel(options.jobs, return_as="generator", batch_size=1)(jobs)
    yield from zip(seeds, results, strict=True)
