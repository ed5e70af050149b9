"""`beampilot evaluate`: many scenarios over several seeds, with a table and `results.json`."""

import argparse
import gc
import itertools
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from beampilot.commands.options import add_model, add_out, add_settings, add_via, between
from beampilot.drive import Drive
from beampilot.graph import EVERY_NODE, Graph, sim_graph
from beampilot.model_choice import choose_model
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot_core.bag import Bag
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, user_path, write_atomically
from beampilot_core.recorder import Recorder
from beampilot_simulator.scenario import MAX_SEED, bundled_scenarios, find_scenario, load_scenario
from beampilot_simulator.simulator import Simulator

# Heading, summary key, and how the seeds are put together.
COLUMNS = (
    ("collisions", "collisions", sum),
    ("departures", "lane_departures", sum),
    ("worst rms", "lateral_error_rms", max),
    ("lateral", "lateral_accel_max", max),
    ("decel", "decel_max", max),
    ("min gap", "min_gap", min),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO_OR_FOLDER",
        help="files, folders of them, or bundled names (default: all that are bundled)",
    )
    parser.add_argument(
        "--seeds", type=between(1, 10_000), default=1, metavar="N",
        help="drives of each scenario, counting up from its own seed (default: 1)",
    )  # fmt: skip
    parser.add_argument(
        "--jobs", type=between(1, 1024), default=-1, metavar="N",
        help="drives at once (default: one a core)",
    )  # fmt: skip
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers instead"
    )
    add_via(parser)
    add_model(parser)
    add_settings(parser)
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    # Everything is read and checked first, so that a typo does not wait for its turn.
    jobs = []
    for name in _expand(options.scenarios or bundled_scenarios()):
        graph = sim_graph(name, via=options.via)
        apply_overrides(graph, options.params_file, options.set)
        choose_model(graph, options.model)
        # A map is found beside the scenario, of which workers get only a copy.
        if town := load_scenario(name).map:
            graph.set(EVERY_NODE, {"map": town})
        first = graph.values[graph.named(Simulator.name)]["seed"]
        text = find_scenario(name).read_bytes()
        for seed in range(first, first + options.seeds):
            jobs.append(joblib.delayed(_drive)(name, text, graph, seed % (MAX_SEED + 1)))
    path = out_folder(options.out, "evaluate") / "results.json"
    path.parent.mkdir(parents=True, exist_ok=True)

    runs: list[dict[str, Any]] = []
    try:
        with _workers(options.cluster, min(options.jobs, len(jobs))):
            finished = joblib.Parallel(return_as="generator", batch_size=1)(jobs)
            for result, page in tqdm(finished, total=len(jobs), unit="drive", leave=False):
                runs.append(result)
                if page:
                    result["report"] = _save_report(path.parent, result, page)
    finally:  # an interrupted sweep keeps what it has
        passed = len(runs) == len(jobs) and all(run["passed"] for run in runs)
        if runs:
            set_aside(path)
            write_atomically(path, json.dumps({"passed": passed, "runs": runs}, indent=2) + "\n")
            print("\n".join(_table(runs, path.parent)), path, sep="\n")
    return 0 if passed else 1


def _expand(names: Sequence[str]) -> list[str]:
    found = []
    for name in names:
        folder = user_path(name)
        if not folder.is_dir():
            found.append(name)
            continue
        files = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in (".yaml", ".yml")]
        if not (files := [p for p in files if not p.name.startswith(".")]):
            raise InputError(f"{name} holds no .yaml files")
        found += map(str, files)
    return list(dict.fromkeys(found))


@contextmanager
def _workers(cluster: str | None, count: int) -> Iterator[None]:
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


def _drive(name: str, text: bytes, graph: Graph, seed: int) -> tuple[dict[str, Any], str]:
    """Return the summary and, for a failure, its report.

    This runs on a worker, which may be on another computer and so is sent the scenario's text.
    """
    gc.collect()  # the last drive is a cycle, and Python would let a dozen of them pile up
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "scenario.yaml")
        scenario.write_bytes(text)
        graph = graph.copy()
        graph.set(EVERY_NODE, {"scenario": str(scenario), "seed": seed})
        result = {"scenario": name, "seed": seed, **Drive(graph).run()}
        if result["passed"]:
            return result, ""
        from beampilot_hud.report.page import report_page

        # A drive repeats exactly, so those that pass need not pay for a recording.
        graph.add(Recorder, folder=str(bag := Path(folder, "bag")), video=False, reserve=0.0)
        Drive(graph).run()
        return result, report_page(Bag(bag), Path(name).stem, result)


def _save_report(out: Path, result: dict[str, Any], page: str) -> str:
    """Return the page's path from `out`. Earlier results keep their links, so none is renamed."""
    (out / "reports").mkdir(exist_ok=True)
    stem = f"reports/{Path(result['scenario']).stem}-seed-{result['seed']}"
    names = (f"{stem}{f'.{number}' if number else ''}.html" for number in itertools.count())
    write_atomically(out / (name := next(n for n in names if not (out / n).exists())), page)
    return name


def _table(runs: list[dict[str, Any]], out: Path) -> Iterator[str]:
    names = list(dict.fromkeys(run["scenario"] for run in runs))
    stems = Counter(Path(name).stem for name in names)
    labels = {name: Path(name).stem if stems[Path(name).stem] == 1 else name for name in names}
    width = max(map(len, (*labels.values(), "scenario")))
    yield f"{'scenario':{width}}  {'passed':>9}" + "".join(f"{c[0]:>12}" for c in COLUMNS)
    for name, label in labels.items():
        own = [run for run in runs if run["scenario"] == name]
        passed = f"{sum(run['passed'] for run in own)}/{len(own)}"
        row = f"{label:{width}}  {passed:>9}"
        for _, key, combine in COLUMNS:
            values = [run[key] for run in own if run[key] is not None]
            row += f"{combine(values):12.3g}" if values else f"{'-':>12}"
        yield row
    for run in runs:
        for failure in run["failures"]:
            yield f"FAILED {labels[run['scenario']]} --seed {run['seed']}: {failure}"
        if "report" in run:
            yield f"  {(out / run['report']).absolute().as_uri()}"
