"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from beampilot.via import BENCHES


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


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= (value := int(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be {low} to {high}, not {value}")
        return value

    return number
