"""Follow the game's window on a thread of its own: a search can take longer than a frame."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol

from beampilot_beam_bridge.capture.source import NoPictureError, Rect, window_hidden

# The game's version comes next, which tells it from a browser's tab or a folder of that name.
GAME_TITLE = "BeamNG.drive - [0-9]*"
FOLLOW_PERIOD, SEARCH_PERIOD = 0.1, 0.5  # s


class Desktop(Protocol):
    """A window system. A window that has gone has no title, no place and nothing above it."""

    def windows(self) -> Iterable[int]: ...

    def title(self, window: int) -> str: ...

    def screen(self) -> Rect: ...

    def place(self, window: int) -> Rect | None:
        """Return the inside of the window's frame on the screen; None if it is not showing."""

    def above(self, window: int) -> Iterable[Rect]:
        """Return the windows that a picture of the screen would show in front of it."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Sighting:
    window: int
    place: Rect
    screen: Rect
    above: tuple[Rect, ...]


def find_window(desktop: Desktop, title: str) -> int | None:
    return next((w for w in desktop.windows() if fnmatchcase(desktop.title(w), title)), None)


class Tracker:
    """Takes the desktop over. It looks for windows in front only if they could `obscure` ours."""

    def __init__(self, desktop: Desktop, title: str, obscure: bool) -> None:
        self._desktop, self._title, self._obscure = desktop, title, obscure
        self._window: int | None = None
        self._latest = self._look()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="tracker", daemon=True)
        self._thread.start()

    def sighting(self) -> Sighting:
        if isinstance(latest := self._latest, Exception):
            raise latest.with_traceback(None)
        return latest

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._desktop.close()

    def _follow(self) -> None:
        try:
            while not self._closing.wait(SEARCH_PERIOD if self._window is None else FOLLOW_PERIOD):
                self._latest = self._look()
        except Exception as error:  # for `sighting` to raise, rather than go on with an old one
            self._latest = error

    def _look(self) -> Sighting | Exception:
        desktop = self._desktop
        if self._window is None or not fnmatchcase(desktop.title(self._window), self._title):
            self._window = find_window(desktop, self._title)
        if self._window is None:
            text = f"no window is titled {self._title!r}"
            return NoPictureError("no_window", text, "Start the game, or set capture.title.")
        if (place := desktop.place(self._window)) is None:
            return window_hidden()
        above = tuple(desktop.above(self._window)) if self._obscure else ()
        return Sighting(self._window, place, desktop.screen(), above)
