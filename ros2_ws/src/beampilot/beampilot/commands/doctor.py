"""`beampilot doctor`: find out why the game does not drive."""

import argparse
import itertools

from beampilot.beamng_graph import beamng_graph
from beampilot.commands.mod import add_folder
from beampilot.commands.options import add_settings
from beampilot.overrides import apply_overrides
from beampilot_beam_bridge.capture.node import Capture, CaptureSettings
from beampilot_beam_bridge.doctor import check_files, check_link, check_picture
from beampilot_beam_bridge.link.protocol import MOD_PORT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_settings(parser)


def run(options: argparse.Namespace) -> int:
    graph = beamng_graph()
    apply_overrides(graph, options.params_file, options.set)
    capture = CaptureSettings(**graph.values[Capture])
    findings = itertools.chain(
        check_files(options.folder),
        check_link(MOD_PORT, capture.title),
        check_picture(capture.source, capture.title),
    )
    well = True
    for text, problem, remedy in findings:
        print(f"{problem or 'ok':14} {text}. {remedy}".rstrip(), flush=True)
        well &= not problem
    return 0 if well else 1
