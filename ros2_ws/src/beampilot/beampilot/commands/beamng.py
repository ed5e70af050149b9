"""`beampilot beamng`: drive in BeamNG.drive, in one process and without ROS."""

import argparse
from pathlib import Path

from beampilot.beamng_graph import beamng_graph, which_model
from beampilot.commands.options import add_out, add_settings
from beampilot.output import out_folder
from beampilot_core import topics
from beampilot_core.daemon import Daemon, every
from beampilot_core.files import user_path
from beampilot_core.wall_clock import WallClock
from beampilot_hud.hud import Hud
from beampilot_hud.window import Window, can_open_window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="an ONNX driving model (default: beampilot's own)",
    )
    add_settings(parser)
    parser.add_argument("--headless", action="store_true", help="draw no HUD")
    parser.add_argument("--record", action="store_true", help="write a bag; --out implies this")
    add_out(parser)


def run(options: argparse.Namespace) -> int:
    bag = out_folder(options.out, "beamng") / "bag" if options.record or options.out else None
    window = not options.headless and can_open_window()
    model = [f"model.file={user_path(options.model)}"] if options.model else []
    graph = beamng_graph(
        window=window, bag=bag, params_file=options.params_file, assignments=model + options.set
    )
    if not window:
        graph.remove(Hud)
    host = WallClock([*graph.daemons(), Commentary()], foreground=Window)
    print(which_model(graph))
    if not (window or options.headless):
        print("There is no HUD, which needs a display and beampilot[window].")
    if bag:
        print(f"Recording to {bag}.")
    print("Ctrl-C ends the run. If the game does not connect, run `beampilot doctor`.", flush=True)
    return host.run()


class Commentary(Daemon):
    """Prints who drives, and why, whenever that changes."""

    name = "commentary"
    reads = (topics.STATUS,)
    essential = False
    slow = True  # a Windows console blocks its writers while text is selected in it
    _said: tuple[str, ...] = ()

    @every(0.25)
    def say(self, now: float) -> None:
        if (status := self.latest(topics.STATUS)) is None:
            return
        if status.state == status.OFF:
            state, reasons = (
                ("not ready", status.gates) if status.gates else ("ready", status.alerts)
            )
        else:
            state, reasons = (
                ("engaged" if status.state == status.ENGAGED else "stopping"),
                status.alerts,
            )
        # Texts hold measured values, which change all the time.
        if (gist := (state, *(reason.name for reason in reasons[:1]))) != self._said:
            self._said = gist
            why = (f"{reason.text}. {reason.remedy}".rstrip() for reason in reasons[:1])
            print(": ".join((state, *why)), flush=True)
