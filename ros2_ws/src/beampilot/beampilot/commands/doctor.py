"""`beampilot doctor`: find out why the game does not drive."""

import argparse
from collections.abc import Iterable

from beampilot.beamng_graph import beamng_graph
from beampilot.commands.mod import add_folder
from beampilot.commands.options import add_settings, between
from beampilot_beam_bridge.capture.node import Capture, CaptureSettings
from beampilot_beam_bridge.doctor import Finding, check_files, check_link, check_picture
from beampilot_beam_bridge.link.protocol import MOD_PORT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "--port",
        type=between(1, 65535),
        default=MOD_PORT,
        help="the mod's (default: %(default)s)",
    )
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    graph = beamng_graph(params_file=options.params_file, assignments=options.set)
    capture = CaptureSettings(**graph.values[Capture])
    problems = show(check_files(options.folder)) | show(check_link(options.port, capture.title))
    if "no_game" not in problems:  # or Wayland would ask for a window that is not there
        problems |= show(check_picture(capture.source, capture.title))
    return 1 if problems else 0


def show(findings: Iterable[Finding]) -> set[str]:
    """Print each finding as it comes, and return the names of the problems."""
    problems = set()
    for text, problem, remedy in findings:
        print(f"{problem or 'ok':14} {text}. {remedy}".rstrip(), flush=True)
        problems.add(problem)
    return problems - {""}
