"""Run a seeded drive many times over, on every core."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import joblib

from beampilot.drive import Drive
from beampilot.graph import sim_graph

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


def make_drive(scenario: dict[str, Any]) -> Drive:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.yaml")
        path.write_text(json.dumps(scenario))
        return Drive(sim_graph(str(path)))
