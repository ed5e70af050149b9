"""Options that several commands share."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from beampilot.via import BENCHES
from beampilot_core.errors import MAX_SHOWN, InputError

N = TypeVar("N", int, float)


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: a new folder under ./out)"
    )


def add_via(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--via", choices=BENCHES, default="",
        help="drive through this backend's real code, or in MetaDrive",
    )  # fmt: skip


def add_model(parser: argparse.ArgumentParser, default: str = "`own`") -> None:
    parser.add_argument(
        "--model",
        default="",
        metavar="FILE",
        help=f"an ONNX driving model, `comma` or `own` (default: {default})",
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NODE.SETTING=VALUE",
        help="change a setting, such as planner.follow_time=1.8; may be repeated",
    )
    parser.add_argument(
        "--params-file", type=Path, metavar="FILE", help="read settings from a ROS parameter file"
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=between(1, 1024), default=-1, metavar="N",
        help="drives at once (default: one a core)",
    )  # fmt: skip
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers instead"
    )


def add_scenario_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sensors", default="", metavar="A,B",
        help="instead of the scenario's own: camera or truth, and perhaps radar",
    )  # fmt: skip
    parser.add_argument(
        "--driver", choices=("stack", "reference", "none"), default="stack",
        help="reference is UN R157's careful driver; none holds the path and the speed",
    )  # fmt: skip
    parser.add_argument(
        "--param", action="append", default=[], metavar="NAME=VALUE",
        help="set a parameter of an OpenSCENARIO file; may be repeated",
    )  # fmt: skip


def scenario_choices(options: argparse.Namespace) -> dict[str, str]:
    """Return those options as `ScenarioSettings`."""
    if wrong := [text for text in options.param if "=" not in text]:
        raise InputError(f"--param takes NAME=VALUE, not {wrong[0][:MAX_SHOWN]!r}")
    pairs = (text.split("=", 1) for text in options.param)
    parameters = json.dumps({name.strip().lstrip("$"): value for name, value in pairs})
    return {"sensors": options.sensors, "driver": options.driver, "parameters": parameters}


def between(low: N, high: N) -> Callable[[str], N]:
    """Return an option's type: a whole number if `low` is one, and otherwise any."""

    def number(text: str) -> N:
        if not low <= (value := type(low)(text)) <= high:  # false for NaN too
            raise argparse.ArgumentTypeError(f"must be {low:.10g} to {high:.10g}, not {text}")
        return value

    return number
