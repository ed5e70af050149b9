"""`beampilot evaluate`: many scenarios over several seeds, with a table and `results.json`."""

import argparse
import contextlib
import gc
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import joblib
from tqdm import tqdm

from beampilot.commands.options import (
    add_model,
    add_out,
    add_scenario_choices,
    add_settings,
    add_via,
    add_workers,
    between,
    scenario_choices,
)
from beampilot.drive import Drive
from beampilot.graph import EVERY_NODE, Graph, sim_graph
from beampilot.model_choice import choose_model
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot.suite import Run, playing, report_of, save_new, save_results, scenario_file, workers
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_hud.report.suite_page import labels
from beampilot_simulator.scenario import (
    MAX_SEED,
    STORY_SUFFIX,
    bundled_scenarios,
    find_scenario,
    is_story,
    load_scenario,
)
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
SUFFIXES = (".yaml", ".yml", STORY_SUFFIX)
MAX_FAILURES_SHOWN = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO_OR_FOLDER",
        help="YAML or OpenSCENARIO files, folders of them, or bundled names (default: all those)",
    )
    parser.add_argument(
        "--seeds", type=between(1, 10_000), default=1, metavar="N",
        help="drives of each scenario, counting up from its own seed (default: 1)",
    )  # fmt: skip
    parser.add_argument(
        "--sample", type=between(1, 1_000_000), metavar="N",
        help="drive only this many cases of each OpenSCENARIO variation",
    )  # fmt: skip
    parser.add_argument(
        "--sample-seed",
        type=between(0, MAX_SEED),
        default=0,
        metavar="N",
        help="which chooses them",
    )
    add_scenario_choices(parser)
    add_workers(parser)
    add_via(parser)
    add_model(parser)
    add_settings(parser)
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    # Everything is read and checked first, so that a typo does not wait for its turn.
    names = _expand(options.scenarios or bundled_scenarios())
    jobs = [job for name in names for job in _jobs(name, options)]
    (out := out_folder(options.out, "evaluate")).mkdir(parents=True, exist_ok=True)

    runs: list[Run] = []
    try:
        with workers(options.cluster, min(options.jobs, len(jobs))):
            finished = joblib.Parallel(return_as="generator", batch_size=1)(jobs)
            for result, page in tqdm(finished, total=len(jobs), unit="drive", leave=False):
                runs.append(result)
                if page:
                    stem = f"reports/{Path(result['scenario']).stem}-seed-{result['seed']}"
                    result["report"] = save_new(out, stem, ".html", page)
    finally:  # an interrupted sweep keeps what it has
        passed = len(runs) == len(jobs) and all(run["passed"] for run in runs)
        if runs:
            title = (
                ", ".join(Path(name).stem for name in options.scenarios[:3]) or "Bundled scenarios"
            )
            results, page_path = save_results(out, title, runs, passed)
            print(*_table(runs, out), page_path, results, sep="\n")
    return 0 if passed else 1


def _expand(names: Sequence[str]) -> list[str]:
    found = []
    for name in names:
        folder = user_path(name)
        if not folder.is_dir():
            found.append(name)
            continue
        files = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in SUFFIXES]
        if not (files := [p for p in files if not p.name.startswith(".")]):
            raise InputError(f"{name} holds no .yaml files, and no {STORY_SUFFIX}")
        found += map(str, files)
    return list(dict.fromkeys(found))


def _jobs(name: str, options: argparse.Namespace) -> Iterator[object]:
    path, choices = find_scenario(name), scenario_choices(options)
    file, cases, given = name, [dict[str, str]()], json.loads(choices["parameters"])
    varied: set[str] = set()
    if is_story(path):
        from beampilot_simulator.openscenario import is_variation, read_variation

        file = str(path.absolute())
        if is_variation(path):
            variation = read_variation(path)
            file, varied = str(variation.scenario.absolute()), variation.varied()
            cases = variation.cases(options.sample, options.sample_seed)
    for case in cases:
        choices["parameters"] = json.dumps(case | given)
        graph = sim_graph(file, via=options.via, choices=choices)
        apply_overrides(graph, options.params_file, options.set)
        choose_model(graph, options.model)
        about: Run = {"scenario": name}
        if is_story(path):
            text, judged = None, False
            about |= {
                "parameters": case | given,
                "varied": {k: case[k] for k in case if k in varied},
            }
        else:
            text, scenario = path.read_bytes(), load_scenario(name)
            judged = bool(scenario.expect)
            if scenario.map:  # it is found beside the scenario, of which workers get only a copy
                graph.set(EVERY_NODE, {"map": scenario.map})
        first = graph.values[graph.named(Simulator.name)]["seed"]
        for seed in range(first, first + options.seeds):
            yield joblib.delayed(_drive)(
                about | {"seed": seed % (MAX_SEED + 1)}, text, graph, judged
            )


def _drive(about: Run, text: bytes | None, graph: Graph, judged: bool) -> tuple[Run, str]:
    """Return the summary and, if the stack failed, its report. This runs on a worker."""
    gc.collect()  # the last drive is a cycle, and Python would let a dozen of them pile up
    own = graph.values[graph.named(Simulator.name)]
    with scenario_file(text) if text else contextlib.nullcontext(own["scenario"]) as scenario:
        graph = playing(graph, scenario, about["seed"])
        result = about | Drive(graph).run()
        if not judged:  # with no `expect`, a drive must still not crash, and a trip must arrive
            result["failures"] += [
                f"it crashed ({hit['reason']})" for hit in result["collision_log"]
            ]
            result["failures"] += ["it did not arrive"] * (result.get("arrived") is False)
            result["passed"] = not result["failures"]
        if result["passed"] or own["driver"] != "stack":
            return result, ""
        return result, report_of(graph, Path(about["scenario"]).stem, result)


def _table(runs: list[Run], out: Path) -> Iterator[str]:
    names = labels(list(dict.fromkeys(run["scenario"] for run in runs)))
    width = max(map(len, (*names.values(), "scenario")))
    yield f"{'scenario':{width}}  {'passed':>9}" + "".join(f"{c[0]:>12}" for c in COLUMNS)
    for name, label in names.items():
        own = [run for run in runs if run["scenario"] == name]
        passed = f"{sum(run['passed'] for run in own)}/{len(own)}"
        row = f"{label:{width}}  {passed:>9}"
        for _, key, combine in COLUMNS:
            values = [run[key] for run in own if run[key] is not None]
            row += f"{combine(values):12.3g}" if values else f"{'-':>12}"
        yield row
    failed = [run for run in runs if not run["passed"]]
    for run in failed[:MAX_FAILURES_SHOWN]:
        varied = "".join(f" --param {key}={value}" for key, value in run.get("varied", {}).items())
        for failure in run["failures"]:
            yield f"FAILED {names[run['scenario']]} --seed {run['seed']}{varied}: {failure}"
        if "report" in run:
            yield f"  {(out / run['report']).absolute().as_uri()}"
    if len(failed) > MAX_FAILURES_SHOWN:
        yield f"and {len(failed) - MAX_FAILURES_SHOWN} more failed"
