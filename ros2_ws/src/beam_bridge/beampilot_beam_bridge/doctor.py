"""Independent checks of everything between the game and a picture. Each yields its findings."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from beampilot_beam_bridge.capture import optics
from beampilot_beam_bridge.capture.platforms import Way, open_desktop, open_source
from beampilot_beam_bridge.capture.source import NoPictureError, Picture, Source
from beampilot_beam_bridge.capture.tracker import find_window
from beampilot_beam_bridge.install import installer, protocols
from beampilot_beam_bridge.install.folders import user_folders
from beampilot_beam_bridge.link.hello import Hello, ask_hello
from beampilot_beam_bridge.link.protocol import BadPacketError, WrongVersionError
from beampilot_core.errors import InputError

INSTALL = "Quit the game, run `beampilot mod install`, and start it again."
CHOOSING_TIME = 60.0  # s that the player gets in Wayland's dialog


class Finding(NamedTuple):
    text: str
    problem: str = ""  # its name; empty if all is well
    remedy: str = ""


def check_files(chosen: Path | None) -> Iterator[Finding]:
    try:
        folders = user_folders(chosen)
    except InputError as error:
        yield Finding(str(error), "no_user_folder")
        return
    for folder in folders:
        yield _mod_in(folder)
        try:
            if protocols.state(folder) == "off":
                text = f"{folder / protocols.SETTINGS} has other protocols off"
                yield Finding(text, "protocols_off", protocols.REMEDY)
        except InputError as error:
            yield Finding(str(error), "bad_settings")


def _mod_in(folder: Path) -> Finding:
    mod = folder / installer.MOD
    if not mod.is_dir():
        return Finding(f"the mod is not in {folder}", "no_mod", INSTALL)
    if not installer.is_current(folder):
        return Finding(f"{mod} is not this beampilot's mod", "wrong_version", INSTALL)
    if others := [copy for copy in installer.copies(folder) if copy != mod]:
        return Finding(f"the game also loads {others[0]}", "second_mod", INSTALL)
    return Finding(f"the mod is in {folder}")


def check_link(port: int, title: str) -> Iterator[Finding]:
    try:
        hello = ask_hello(port)
    except WrongVersionError as error:
        yield Finding(str(error), "wrong_version", INSTALL)
    except BadPacketError:
        text = f"a program that is not the mod answers on UDP port {port}"
        yield Finding(text, "port_taken", "Quit it, and start the game again.")
    else:
        if hello:
            yield Finding(f"the game is running, with version {hello.version} of the mod")
            yield _telemetry(hello)
        elif _has_window(title):
            remedy = "Install it, enable it in the game's mod manager, and start the game again."
            yield Finding("the game is running, but the mod does not answer", "no_mod", remedy)
        else:
            yield Finding(
                "no mod answers, and no game window is open", "no_game", "Start the game."
            )


def _telemetry(hello: Hello) -> Finding:
    if not hello.protocols:
        return Finding("the game has other protocols off", "protocols_off", protocols.REMEDY)
    if not hello.vehicle:
        return Finding("the player is in no vehicle", "no_packets", "Load a map, and get in a car.")
    if hello.paused:
        return Finding(f"the {hello.vehicle} is ready, and sends nothing while the game is paused")
    if not hello.sending:
        remedy = "Reload it with Ctrl+R, and switch multiseat off."
        return Finding(f"the {hello.vehicle} sends no telemetry", "no_packets", remedy)
    listener = "a bridge that is running" if hello.bridge else "a bridge, once one runs"
    return Finding(f"the {hello.vehicle} sends telemetry to {listener}")


def _has_window(title: str) -> bool:
    try:
        with closing(open_desktop()) as desktop:
            return find_window(desktop, title) is not None
    except InputError:  # `check_picture` reports a missing display
        return False


def check_picture(way: Way, title: str) -> Iterator[Finding]:
    try:
        with closing(open_source(way, title)) as source:
            picture = _first_picture(source)
            optics.sample(picture)
            yield Finding(
                f"its window gives a picture of {picture.seen.width}x{picture.seen.height}"
            )
    except InputError as error:
        yield Finding(str(error), "no_picture")
    except NoPictureError as error:
        yield Finding(error.gate.text, "no_picture", error.gate.remedy)


def _first_picture(source: Source) -> Picture:
    deadline = time.monotonic() + CHOOSING_TIME
    while True:
        try:
            return source.grab()
        except NoPictureError as error:
            if error.gate.name != "window_not_shared" or time.monotonic() > deadline:
                raise
        time.sleep(0.1)
