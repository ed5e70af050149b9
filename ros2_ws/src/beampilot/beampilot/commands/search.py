"""`beampilot search`: hunt for drives that the stack fails, and write each as a small scenario."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import joblib
import yaml
from tqdm import tqdm

from beampilot.commands.options import add_model, add_out, add_settings, add_workers, between
from beampilot.output import out_folder
from beampilot.search.explore import explore
from beampilot.search.families import DIMENSIONS, FAMILIES, Keys, scenario
from beampilot.search.shrink import outline, shrink
from beampilot.search.trial import Stack
from beampilot.suite import Run, save_new, save_results, scenario_file, workers
from beampilot_simulator.scenario import MAX_SEED

SHRUNK = 4  # failures of each family, which take some 30 drives each


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--drives", type=between(1, 1_000_000), default=200, metavar="N",
        help="scenarios to draw (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument("--seed", type=between(0, MAX_SEED), default=0, help="of the search")
    parser.add_argument(
        "--sensors", default="truth,radar", metavar="A,B", help="the car's (default: %(default)s)"
    )
    parser.add_argument(
        "--family", action="append", choices=list(FAMILIES),
        help="search only this kind of hazard; may be repeated",
    )  # fmt: skip
    add_workers(parser)
    add_model(parser)
    add_settings(parser)
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    stack = Stack(options.sensors, options.model, options.params_file, options.set)
    families = list(dict.fromkeys(options.family or FAMILIES))
    with scenario_file(json.dumps(scenario(families[0], [0.5] * DIMENSIONS, 0)).encode()) as path:
        stack.graph(path)  # so that a typo is refused at once
    (out := out_folder(options.out, "search")).mkdir(parents=True, exist_ok=True)

    runs: list[Run] = []
    try:
        with workers(options.cluster, options.jobs):
            with tqdm(total=options.drives, unit="drive", leave=False) as bar:

                def keep(run: Run) -> None:
                    runs.append(run)
                    bar.update()

                for number, family in enumerate(families):
                    if drives := len(range(number, options.drives, len(families))):
                        explore(family, drives, options.seed, stack, keep)
            _write_failures(runs, stack, out)
    finally:  # an interrupted search keeps what it has
        passed = len(runs) == options.drives and all(run["passed"] for run in runs)
        if runs:
            print(*_table(runs, out), *save_results(out, "search", runs, passed), sep="\n")
    return 0 if passed else 1


def _write_failures(runs: list[Run], stack: Stack, out: Path) -> None:
    chosen: list[Run] = []
    for family in FAMILIES:
        failed = [run for run in runs if run["scenario"] == family and not run["passed"]]
        unlike = {(run["failures"][0], outline(run["keys"]["actors"])): run for run in failed}
        chosen += list(unlike.values())[:SHRUNK]
    jobs = [joblib.delayed(_smallest)(run, stack) for run in chosen]
    shrunk = joblib.Parallel(return_as="generator", batch_size=1)(jobs)
    files: dict[object, tuple[str, str]] = {}
    for (keys, page), run in zip(tqdm(shrunk, "shrinking", len(jobs), False), chosen, strict=True):
        if (kind := outline(keys)) not in files:
            stem = f"failures/{run['scenario']}-{run['seed']}"
            text = yaml.safe_dump(keys, default_flow_style=None, sort_keys=False, width=100)
            files[kind] = save_new(out, stem, ".yaml", text), save_new(out, stem, ".html", page)
        run["smallest"], run["report"] = files[kind]


def _smallest(run: Run, stack: Stack) -> tuple[Keys, str]:
    """Return a scenario that `beampilot drive` fails by itself, and its report."""
    keys = shrink(run["keys"], lambda keys: stack.drive(keys)["failures"] == run["failures"])
    last = stack.drive(keys)
    keys = {"description": f"Found by search: {run['failures'][0]}.", **keys}
    keys["duration"] = min(keys["duration"], round(last["sim_time"] + 4.0))
    keys["ego"] = keys["ego"] | {"sensors": stack.sensors.replace(",", " ").split()}
    keys["expect"] = {"collisions": 0, "lane_departures": 0}
    return keys, stack.report(keys, run["scenario"], last)


def _table(runs: list[Run], out: Path) -> Iterator[str]:
    yield f"{'family':16}{'drives':>8}{'crashes':>9}{'reference':>11}{'failed':>8}"
    families = dict.fromkeys(run["scenario"] for run in runs)
    groups = {name: [run for run in runs if run["scenario"] == name] for name in families}
    for name, own in (groups | {"all": runs}).items():
        ours, theirs = (
            sum(run[k] > 0 for run in own) for k in ("collisions", "reference_collisions")
        )
        yield f"{name:16}{len(own):8}{ours:9}{theirs:11}{sum(not run['passed'] for run in own):8}"
    for name in dict.fromkeys(run["smallest"] for run in runs if "smallest" in run):
        yield f"FAILED {out / name}"
