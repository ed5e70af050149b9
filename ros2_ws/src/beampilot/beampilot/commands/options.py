"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from beampilot.via import BENCHES

N = TypeVar("N", int, float)


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: a new folder under ./out)"
    )


def add_via(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--via", choices=BENCHES, default="", help="drive through this backend's real code"
    )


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


def between(low: N, high: N) -> Callable[[str], N]:
    """Return an option's type: a whole number if `low` is one, and otherwise any."""

    def number(text: str) -> N:
        if not low <= (value := type(low)(text)) <= high:  # false for NaN too
            raise argparse.ArgumentTypeError(f"must be {low:.10g} to {high:.10g}, not {text}")
        return value

    return number
