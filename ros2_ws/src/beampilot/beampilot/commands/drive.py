"""`beampilot drive`: one scenario, shown live or saved as a video."""

import argparse
import time

from tqdm import tqdm

from beampilot.commands.options import (
    add_model,
    add_out,
    add_scenario_choices,
    add_settings,
    add_via,
    between,
    scenario_choices,
)
from beampilot.drive import Drive
from beampilot.graph import add_window, sim_graph
from beampilot.model_choice import choose_model
from beampilot.output import out_folder, seconds_bar
from beampilot.overrides import apply_overrides, settings_file
from beampilot.verdict import describe
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.msgs import TripStatus
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film
from beampilot_hud.window import can_open_window
from beampilot_simulator.scenario import DEFAULT_SCENARIO, MAX_SEED, bundled_scenarios

NOT_UNDER_WAY = {TripStatus.OFF, TripStatus.PLANNING, TripStatus.STOPPING}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenario",
        nargs="?",
        default=DEFAULT_SCENARIO,
        help=f"a YAML or OpenSCENARIO file, or one of: {', '.join(bundled_scenarios())}"
        " (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", type=between(0, MAX_SEED), default=-1, help="instead of the scenario's own"
    )
    add_scenario_choices(parser)
    add_via(parser)
    add_model(parser)
    add_settings(parser)
    showing = parser.add_mutually_exclusive_group()
    showing.add_argument("--headless", action="store_true", help="draw no HUD, and run flat out")
    showing.add_argument(
        "--video", action="store_true", help="save the HUD as drive.mp4 even if there is a display"
    )
    parser.add_argument(
        "--console",
        action=argparse.BooleanOptionalAction,
        help="serve the web console, and drive in real time (default: when the window shows)",
    )
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    out = out_folder(options.out, options.scenario)
    choices = scenario_choices(options)
    graph = sim_graph(options.scenario, options.seed, out, True, options.via, choices)
    if options.driver != "stack":  # the HUD shows what the stack sees
        if options.video or options.console:
            raise InputError(f"--driver {options.driver} runs no stack, so there is no HUD to show")
        options.headless = True
    windowed = not (options.headless or options.video) and can_open_window()
    console = windowed if options.console is None else options.console
    live = windowed or console
    filmed = options.video or not (options.headless or live)
    if live or filmed:
        graph.add(Hud)
    if windowed:
        add_window(graph)
    if filmed:
        graph.add(Film, file=str(out / "drive.mp4"))
    if console:
        graph.add(Console)  # last, so that it sees each tick's messages
    apply_overrides(graph, settings_file(graph, options.params_file, "sim"), options.set)
    choose_model(graph, options.model)
    drive = Drive(graph)
    out.mkdir(parents=True, exist_ok=True)
    if filmed and not options.video:
        print(f"no display, or no `window` extra, so the HUD goes to {out / 'drive.mp4'}")
    states: set[int] = set()
    drive.watch(topics.TRIP, lambda trip: states.add(trip.state))

    scenario = drive.simulator.scenario
    with seconds_bar(scenario.duration) as show:
        started = time.monotonic()

        def after_tick() -> bool:
            show(drive.now)
            if live:
                time.sleep(max(started + drive.now - time.monotonic(), 0.0))
            return any(daemon.finished for daemon in drive.daemons)

        try:
            summary = drive.run(after_tick)
        except KeyboardInterrupt:
            tqdm.write(f"interrupted; the drive so far is in {out}")
            raise
    trip = drive.simulator.latest(topics.TRIP)
    # A trip that cannot even begin is bad input, unless the scenario is there to judge just that.
    if trip and trip.outcome == trip.FAILED and states <= NOT_UNDER_WAY and not scenario.expect:
        raise InputError(f"{options.scenario}: the trip cannot be made: {trip.reason}")
    print(describe(summary, judged=bool(scenario.expect)))
    for name in ("summary.json", "bag", *["drive.mp4"] * filmed):
        print(out / name)
    return 0 if summary["passed"] else 1
