"""`beampilot replay`: what the driving model sees in a video or a picture."""

import argparse
import dataclasses
import math
import sys
from collections.abc import Callable
from pathlib import Path

from beampilot.commands.options import add_model, add_out
from beampilot.output import out_folder
from beampilot.replay.pictures import replay_pictures
from beampilot.replay.sources import Source, open_source
from beampilot_core.camera import Lens, Mount
from beampilot_core.files import user_path
from beampilot_core.lens_file import MAX_FOV, MIN_FOV, read_lens
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import find_model

MAX_ANGLE = 45.0  # degrees; beyond it the road ahead is out of most cameras' view
MIN_HEIGHT, MAX_HEIGHT = 0.05, 10.0  # m


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="VIDEO|IMAGE", help="a local file")
    add_camera(parser)
    add_out(parser)


def add_camera(parser: argparse.ArgumentParser) -> None:
    """Add the options that describe the camera, and the model that reads its pictures."""
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument("--camera", type=Path, metavar="FILE", help="a ROS camera calibration YAML")
    numbers = (
        (lens, "--fov", "DEG", 60.0, MIN_FOV, MAX_FOV, "the horizontal field of view"),
        (parser, "--pitch", "DEG", 0.0, -MAX_ANGLE, MAX_ANGLE, "positive looking down"),
        (parser, "--yaw", "DEG", 0.0, -MAX_ANGLE, MAX_ANGLE, "positive looking left"),
        (parser, "--height", "M", Mount.height, MIN_HEIGHT, MAX_HEIGHT, "above the road"),
    )
    for group, name, unit, default, low, high, purpose in numbers:
        purpose = f"{purpose} (default: %(default)g)"
        group.add_argument(
            name, type=_between(low, high), default=default, metavar=unit, help=purpose
        )
    add_model(parser)


def camera_of(options: argparse.Namespace, source: Source) -> tuple[Lens, Mount]:
    mount = Mount(options.height, math.radians(options.pitch), math.radians(options.yaw))
    if options.camera:
        return read_lens(user_path(options.camera), source.width, source.height), mount
    lens = Lens.from_fov(source.width, source.height, math.radians(options.fov))
    return dataclasses.replace(lens, fy=lens.fx * source.pixel_aspect), mount


def run(options: argparse.Namespace) -> int:
    with open_source(user_path(options.source)) as source:
        lens, mount = camera_of(options, source)
        model = DrivingModel(find_model(options.model))
        out = out_folder(options.out, source.path.name)
        written = replay_pictures(source, lens, mount, model, out)
    for flaw in source.flaws:
        print(f"beampilot: warning: {source.path} {flaw}", file=sys.stderr)
    print(*written, sep="\n")
    return 0


def _between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := float(text)) <= high:  # false for NaN too
            raise argparse.ArgumentTypeError(f"must be {low:g} to {high:g}, not {value:g}")
        return value

    return number
