"""Run many drives on all cores or on Dask, and keep their results, reports and summary page."""

import itertools
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib

from beampilot.drive import Drive
from beampilot.graph import EVERY_NODE, Graph
from beampilot_core.bag import Bag
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.recorder import Recorder

Run = dict[str, Any]  # a summary, and what says which drive it is of


@contextmanager
def workers(cluster: str | None, count: int) -> Iterator[None]:
    """Have joblib use `count` processes, or the workers of a Dask scheduler."""
    if cluster is None:
        with joblib.parallel_config(n_jobs=count):
            yield
        return
    try:
        from distributed import Client

        client = Client(cluster, timeout=10)  # type: ignore[no-untyped-call]
    except ImportError as error:
        raise InputError("--cluster needs Dask: install beampilot's cluster extra") from error
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from error
    with client, joblib.parallel_config(backend="dask", n_jobs=count):
        yield


@contextmanager
def scenario_file(text: bytes) -> Iterator[str]:
    """A worker may be on another computer, so it is sent a scenario's text and not its name."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "scenario.yaml")).write_bytes(text)
        yield str(path)


def playing(graph: Graph, scenario: str, seed: int) -> Graph:
    graph = graph.copy()
    graph.set(EVERY_NODE, {"scenario": scenario, "seed": seed})
    return graph


def report_of(graph: Graph, title: str, run: Run) -> str:
    """Drive again with a recorder. A drive repeats exactly, so those that pass need none."""
    from beampilot_hud.report.page import report_page

    with tempfile.TemporaryDirectory() as folder:
        graph = graph.copy()
        graph.add(Recorder, folder=str(bag := Path(folder, "bag")), video=False, reserve=0.0)
        Drive(graph).run()
        return report_page(Bag(bag), title, run)


def save_new(out: Path, stem: str, suffix: str, text: str) -> str:
    """Return the file's path from `out`. Earlier results keep their links, so none is renamed."""
    (out / stem).parent.mkdir(exist_ok=True)
    names = (f"{stem}{f'.{number}' if number else ''}{suffix}" for number in itertools.count())
    write_atomically(out / (name := next(n for n in names if not (out / n).exists())), text)
    return name


def save_results(out: Path, title: str, runs: list[Run], passed: bool) -> tuple[Path, Path]:
    """Write `results.json`, and the page that sums it up."""
    from beampilot_hud.report.suite_page import suite_page

    results, page = out / "results.json", out / "results.html"
    for path, text in (
        (results, json.dumps({"passed": passed, "runs": runs}, indent=2) + "\n"),
        (page, suite_page(title, runs)),
    ):
        set_aside(path)
        write_atomically(path, text)
    return results, page
