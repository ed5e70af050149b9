"""`beampilot replay`: what the driving model sees in a video or a picture, or a bag again."""

import argparse
import dataclasses
import math
import sys
from pathlib import Path

from beampilot.commands import replay_bag
from beampilot.commands.options import add_model, add_out, between
from beampilot.output import out_folder
from beampilot.replay.mounting import LANE_WIDTH, Given, mount_in_file
from beampilot.replay.pictures import replay_pictures
from beampilot.replay.sources import Source, open_source
from beampilot_core.camera import Lens, Mount
from beampilot_core.files import user_path
from beampilot_core.lens_file import MAX_FOV, MIN_FOV, read_lens
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import find_model

MAX_ANGLE = 45.0  # degrees; beyond it the road ahead is out of most cameras' view
MIN_HEIGHT, MAX_HEIGHT = 0.05, 10.0  # m
FOV = 60  # degrees


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, metavar="BAG|VIDEO|IMAGE", help="a bag's folder, or a local file"
    )
    add_camera(parser)
    add_out(parser)
    replay_bag.add_arguments(parser)


def add_camera(parser: argparse.ArgumentParser) -> None:
    """Add the options that describe the camera, and the model that reads its pictures."""
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument("--camera", type=Path, metavar="FILE", help="a ROS camera calibration YAML")
    numbers = (
        (lens, "--fov", "DEG", FOV, MIN_FOV, MAX_FOV, "the horizontal field of view"),
        (parser, "--pitch", "DEG", None, -MAX_ANGLE, MAX_ANGLE, "positive looking down"),
        (parser, "--yaw", "DEG", None, -MAX_ANGLE, MAX_ANGLE, "positive looking left"),
        (parser, "--height", "M", None, MIN_HEIGHT, MAX_HEIGHT, "above the road"),
    )
    for group, name, unit, default, low, high, purpose in numbers:
        purpose = f"{purpose} (default: {default or 'estimated'})"
        group.add_argument(
            name, type=between(float(low), high), default=default, metavar=unit, help=purpose
        )
    add_model(parser)


def camera_of(options: argparse.Namespace, source: Source) -> tuple[Lens, Mount]:
    """Return the camera. What the options leave out of its mounting is estimated."""
    if options.camera:
        lens = read_lens(user_path(options.camera), source.width, source.height)
    else:
        lens = Lens.from_fov(source.width, source.height, math.radians(options.fov))
        lens = dataclasses.replace(lens, fy=lens.fx * source.pixel_aspect)
    given = Given.in_degrees(options.height, options.pitch, options.yaw)
    if None not in given:
        return lens, given.over(Mount())
    found = mount_in_file(source.path, lens, given)
    mount = found or given.over(Mount())
    if found is None:
        note = f"found no lane to estimate the mounting by; assuming {_as_options(mount, given)}"
    elif source.rate is None and None not in (given.height, given.pitch):
        # Whoever has measured the rest wants the lines where they lie from that camera.
        note = (
            "assuming --yaw 0, since one picture cannot tell it from the car's heading; if the car"
            f" points along its lane, give {_as_options(mount, given)}"
        )
        mount = given.over(Mount())
    else:
        note = f"estimated {_as_options(mount, given)}"
        if given.height is None:
            note += f"; the height, and so every distance, assumes a lane {LANE_WIDTH} m wide"
    source.notes.append(note)
    return lens, mount


def _as_options(mount: Mount, given: Given) -> str:
    """Return the options that were left out, as they would give this mounting."""
    values = {
        "pitch": math.degrees(mount.pitch),
        "yaw": math.degrees(mount.yaw),
        "height": mount.height,
    }
    return " ".join(f"--{k} {v:.2f}" for k, v in values.items() if getattr(given, k) is None)


def run(options: argparse.Namespace) -> int:
    if replay_bag.chosen(options):
        return replay_bag.run(options)
    with open_source(user_path(options.source)) as source:
        model = DrivingModel(find_model(options.model))
        lens, mount = camera_of(options, source)
        out = out_folder(options.out, source.path.name)
        written = replay_pictures(source, lens, mount, model, out)
    for note in source.notes:
        print(f"beampilot: {note}", file=sys.stderr)
    for flaw in source.flaws:
        print(f"beampilot: warning: {source.path} {flaw}", file=sys.stderr)
    print(*written, sep="\n")
    return 0
