"""`beampilot mod`: put the Lua mod into BeamNG.drive's user folder, or take it out."""

import argparse
from pathlib import Path

from beampilot_beam_bridge.install.folders import user_folders
from beampilot_beam_bridge.install.installer import install, uninstall

ACTIONS = {"install": install, "uninstall": uninstall}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=ACTIONS, help="quit the game first")
    add_folder(parser)


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--folder",
        type=Path,
        metavar="USER_FOLDER",
        help="the game's user folder, which holds mods (default: every one that is found)",
    )


def run(options: argparse.Namespace) -> int:
    for folder in user_folders(options.folder):
        for line in ACTIONS[options.action](folder):
            print(line)
    if options.action == "install":
        print("Start the game (again, if it is running), and then run: beampilot beamng")
    return 0
