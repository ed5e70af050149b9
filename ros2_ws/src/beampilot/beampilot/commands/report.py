"""`beampilot report`: a bag as one HTML page."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from beampilot.output import bag_name, out_folder
from beampilot_core.bag import Bag
from beampilot_core.files import set_aside, user_path, write_atomically
from beampilot_hud.report.page import report_page

SAME_DRIVE = 5.0  # s within which a drive that ends writes its bag and its summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="its folder, or one of its files")
    parser.add_argument(
        "--out", type=Path, metavar="DIR|FILE.html",
        help="where to write (default: report.html in a new folder under ./out)",
    )  # fmt: skip


def run(options: argparse.Namespace) -> int:
    bag = Bag(user_path(options.bag))
    name = bag_name(bag.path)
    page = report_page(bag, name, _summary(bag))
    path = out_folder(options.out, f"{name}-report")
    if path.suffix.lower() not in (".html", ".htm"):
        path /= "report.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    set_aside(path)
    write_atomically(path, page)
    for flaw in bag.flaws:
        print(f"beampilot: warning: {flaw}", file=sys.stderr)
    print(path)
    return 0


def _summary(bag: Bag) -> dict[str, Any] | None:
    """Return the simulator's summary of the drive. `summary.1.json` belongs to `bag.1`.

    A killed drive leaves no summary, and an unrecorded one no bag, so it may be another drive's.
    """
    if not (match := re.fullmatch(r"bag(\.\d+)?", bag.path.name)):
        return None
    path = bag.path.with_name(f"summary{match[1] or ''}.json")
    try:
        if abs(bag.files[-1].stat().st_mtime - path.stat().st_mtime) > SAME_DRIVE:
            return None
        return {"failures": list(json.loads(path.read_bytes())["failures"])}
    except (OSError, ValueError, KeyError, TypeError):  # only a simulated drive has one
        return None
