"""`beampilot fleet`: up to six taxis in one town, each with its own stack and trip."""

import argparse

from tqdm import tqdm

from beampilot.commands.options import add_model, add_out, add_settings, between
from beampilot.fleet import FleetDrive, taxi_graphs
from beampilot.model_choice import choose_model
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot.verdict import describe
from beampilot_core.daemon import TICK
from beampilot_simulator.fleet import DEFAULT_SCENARIO, NAMESPACES, FleetSettings
from beampilot_simulator.scenario import MAX_SEED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenario", nargs="?", default=DEFAULT_SCENARIO, help="with a map (default: %(default)s)"
    )
    parser.add_argument(
        "--taxis", type=between(1, len(NAMESPACES)), default=len(NAMESPACES), metavar="N"
    )
    parser.add_argument(
        "--seed", type=between(0, MAX_SEED), default=-1, help="instead of the scenario's own"
    )
    parser.add_argument("--record", action="store_true", help="write a bag for each taxi")
    add_model(parser)
    add_settings(parser)
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    out = out_folder(options.out, "fleet")
    settings = FleetSettings(options.scenario, options.seed, taxis=options.taxis, out=str(out))
    graphs = taxi_graphs(settings, options.record)
    for graph in graphs.values():
        apply_overrides(graph, options.params_file, options.set)
        choose_model(graph, options.model)
    drive, scenario = FleetDrive(settings, graphs), settings.load()
    with tqdm(total=round(scenario.duration / TICK), unit="tick", leave=False) as progress:
        summaries = drive.run(lambda: progress.update() and None)
    for name, summary in summaries.items():
        print(f"{name} {describe(summary, judged=bool(scenario.expect))}")
    print(out)
    return 0 if all(summary["passed"] for summary in summaries.values()) else 1
