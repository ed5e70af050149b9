"""`beampilot beamng`: drive in BeamNG.drive, in one process and without ROS."""

import argparse

from beampilot.beamng_graph import beamng_graph
from beampilot.commands.options import add_model, add_out, add_settings
from beampilot.model_choice import which_model
from beampilot.output import out_folder
from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, every
from beampilot_core.wall_clock import WallClock
from beampilot_hud.console.node import ConsoleSettings
from beampilot_hud.hud import Hud
from beampilot_hud.window import Window, can_open_window
from beampilot_perception.model import Model
from beampilot_planning.supervisor import STATES

READY = msgs.Alert("ready", text="the game is connected", remedy="Press I in it to engage.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser, default="`comma` once it is fetched")
    add_settings(parser)
    parser.add_argument("--headless", action="store_true", help="draw no HUD")
    parser.add_argument(
        "--console",
        action=argparse.BooleanOptionalAction,
        help="serve the web console (default: unless --headless)",
    )
    parser.add_argument("--record", action="store_true", help="write a bag; --out implies this")
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    return make_host(options).run()


def make_host(options: argparse.Namespace) -> WallClock:
    bag = out_folder(options.out, "beamng") / "bag" if options.record or options.out else None
    window = not options.headless and can_open_window()
    console = not options.headless if options.console is None else options.console
    graph = beamng_graph(
        model=options.model,
        window=window,
        console=ConsoleSettings().address if console else "",
        bag=bag,
        params_file=options.params_file,
        assignments=options.set,
    )
    if not (window or console):
        graph.remove(Hud)
    daemons = graph.daemons()
    running = (f"{daemon.model.description}." for daemon in daemons if isinstance(daemon, Model))
    opening = [which_model(graph), *running]
    if not (window or options.headless):
        opening.append("There is no HUD window, which needs a display and beampilot[window].")
    if bag:
        opening.append(f"Recording to {bag}.")
    opening.append("Ctrl-C ends the run.")
    return WallClock([*daemons, Commentary(opening)], foreground=Window)


class Commentary(Daemon):
    """Prints its opening once the rest have started, and then who drives, and why."""

    name = "commentary"
    reads = (topics.STATUS,)
    essential = False
    slow = True  # a Windows console blocks its writers while text is selected in it

    def __init__(self, opening: list[str]) -> None:
        super().__init__()
        self._opening = opening
        self._said: tuple[str, ...] = ()

    def start(self, now: float) -> None:
        print(*self._opening, sep="\n", flush=True)

    @every(0.25)
    def say(self, now: float) -> None:
        if (status := self.latest(topics.STATUS)) is None:
            return
        # Until the engage key the view is the player's, so the model and its readers are idle.
        idle = [gate.name for gate in status.gates[:1]] == ["no_driving_camera"]
        reasons = (status.alerts or ([READY] if idle else status.gates))[:1]
        # A reason's text holds measured values, which change all the time.
        if (gist := (STATES[status.state], *(reason.name for reason in reasons))) != self._said:
            self._said = gist
            why = (f"{reason.text}. {reason.remedy}".rstrip() for reason in reasons)
            print(STATES[status.state], *why, sep=": ", flush=True)
