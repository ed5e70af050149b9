"""`beampilot replay BAG`: a recorded drive through today's stack, in open or in closed loop."""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from beampilot.commands.options import add_settings
from beampilot.output import bag_name, out_folder, seconds_bar
from beampilot.replay import differences, ranking
from beampilot.replay.bag_replay import BagReplay, ReplayOptions
from beampilot.replay.recording import Recording
from beampilot_core.bag import is_bag
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, user_path, write_atomically

_FOR_BAGS = {"set": "--set", "params_file": "--params-file", "hud": "--hud", "tries": "--try"}
_FOR_BAGS |= {"closed_loop": "--closed-loop", "rank_by": "--rank-by"}
_FOR_PICTURES = {name: f"--{name}" for name in ("camera", "fov", "pitch", "yaw", "height")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser)
    group = parser.add_argument_group(
        "for a bag",
        "With --model its pictures are read again; without, its model's outputs are used.",
    )
    group.add_argument(
        "--hud", nargs="?", const="recorded", default="", choices=("recorded", "replayed"),
        help="draw the HUD to drive.mp4, as it was (the default) or with today's outputs",
    )  # fmt: skip
    group.add_argument(
        "--closed-loop", action="store_true", help="drive the road again with a vehicle model"
    )
    group.add_argument(
        "--try", action="append", default=[], dest="tries", metavar="SETTINGS",
        help="rank these too, in closed loop: a parameter file, or NODE.SETTING=VALUE,...",
    )  # fmt: skip
    group.add_argument(
        "--rank-by", choices=ranking.FIGURES, default=next(iter(ranking.FIGURES)), metavar="FIGURE",
        help="what decides between sets with equal faults: %(choices)s (default: %(default)s)",
    )  # fmt: skip
    parser.set_defaults(default_of=parser.get_default)


def chosen(options: argparse.Namespace) -> bool:
    """Return whether the source is a bag. An option for the other kind of source is refused."""
    path = user_path(options.source)
    if bag := is_bag(path):
        _refuse(options, _FOR_PICTURES, "is not for a bag, which describes its own camera")
    elif path.exists():
        _refuse(options, _FOR_BAGS, f"needs a bag, which {path} is not")
    return bag


def run(options: argparse.Namespace) -> int:
    recording = Recording(user_path(options.source))
    out = out_folder(options.out, f"{bag_name(recording.bag.path)}-replay")
    if options.closed_loop or options.tries:
        _refuse(options, {"model": "--model", "hud": "--hud"}, "does not work in closed loop")
        lines = _closed_loop(recording, options, out)
    else:
        _refuse(options, {"rank_by": "--rank-by"}, "needs --try")
        lines = _open_loop(recording, options, out)
    for warning in recording.warnings:
        print(f"beampilot: warning: {warning}", file=sys.stderr)
    print(*lines, sep="\n")
    return 0


def _open_loop(recording: Recording, options: argparse.Namespace, out: Path) -> list[object]:
    how = ReplayOptions(options.model, options.params_file, options.set, options.hud)
    replay = BagReplay(recording, how, out)
    with seconds_bar(recording.duration) as show, closing(replay.run()) as ticks:
        for done in ticks:
            show(done)
    return [*differences.describe(replay.figures), *replay.written]


def _closed_loop(recording: Recording, options: argparse.Namespace, out: Path) -> list[object]:
    graphs = ranking.candidates(recording, options.params_file, options.set, options.tries)
    runs: list[dict[str, Any]] = []
    with seconds_bar(len(graphs) * recording.duration) as show:

        def show_in_all(seconds: float) -> None:
            show(len(runs) * recording.duration + seconds)

        for label, graph in graphs.items():
            runs.append({"settings": label, **ranking.drive_again(recording, graph, show_in_all)})
    runs = ranking.ranked(runs, options.rank_by)
    out.mkdir(parents=True, exist_ok=True)
    set_aside(path := out / "ranking.json")
    results = {"bag": str(recording.bag.path), "rank_by": options.rank_by, "runs": runs}
    results["warnings"] = recording.warnings
    write_atomically(path, json.dumps(results, indent=2) + "\n")
    return [*ranking.table(runs), path]


def _refuse(options: argparse.Namespace, flags: dict[str, str], why: str) -> None:
    for name, flag in flags.items():
        if getattr(options, name, None) != options.default_of(name):
            raise InputError(f"{flag} {why}")
