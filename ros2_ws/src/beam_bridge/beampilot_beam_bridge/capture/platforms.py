"""Choose how to capture on this desktop. Each way's libraries are imported only when chosen."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from beampilot_beam_bridge.capture.source import Source
from beampilot_beam_bridge.capture.tracker import Desktop
from beampilot_core.errors import InputError
from beampilot_core.files import user_path

Way = Literal["auto", "x11", "portal", "screen"]
PORTAL_TOKEN = "~/.local/state/beampilot/portal-token"


def open_desktop() -> Desktop:
    with _needing_the_extra():
        if sys.platform == "win32":
            from beampilot_beam_bridge.capture.win32_desktop import Win32Desktop

            return Win32Desktop()
        from beampilot_beam_bridge.capture.x11_desktop import X11Desktop

        return X11Desktop()


def open_source(way: Way, title: str) -> Source:
    if sys.platform != "linux" and (sys.platform != "win32" or way in ("x11", "portal")):
        raise InputError(f"capture.source={way} does not work on {sys.platform}")
    wayland = sys.platform == "linux" and os.environ.get("WAYLAND_DISPLAY")
    with _needing_the_extra():
        if way == "portal" or (way == "auto" and wayland):
            from beampilot_beam_bridge.capture.wayland import WaylandSource

            return WaylandSource(user_path(PORTAL_TOKEN))
        if way != "screen" and sys.platform == "linux":
            from beampilot_beam_bridge.capture import x11

            if x11.supported():
                return x11.X11Source(title)
            if way == "x11":
                raise InputError("capture.source=x11 needs a local display with Composite and SHM")
        from beampilot_beam_bridge.capture.screen import ScreenSource

        return ScreenSource(open_desktop(), title)


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"capture needs {error.name}: install beampilot[beamng]") from error
