"""The window node, which shows the HUD on the desktop. It needs the `window` extra."""

import ctypes
import importlib
import os
import sys
from dataclasses import dataclass
from typing import Any

import cv2

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.pictures import from_image
from beampilot_core.settings import setting

FIRST_WIDTH = 1280  # px, unless the HUD is wider or the desktop narrower
# With no display, SDL settles for one of these, and nobody would see the window.
_UNSEEN_DRIVERS = ("dummy", "evdev", "offscreen")
_EXCLUDE_FROM_CAPTURE = 0x11  # a display affinity, since Windows 10 version 2004


def can_open_window() -> bool:
    """Return whether pygame is installed and has a display that someone could look at."""
    if (pygame := _connect()) is None:
        return False
    driver = pygame.display.get_driver()
    pygame.display.quit()
    return driver not in _UNSEEN_DRIVERS


def _connect() -> Any:
    """Return pygame with its display started, or None if that cannot be."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SIGINT and SIGTERM are the host's
    if sys.platform == "linux" and not os.environ.get("WAYLAND_DISPLAY"):
        os.environ.setdefault("SDL_VIDEODRIVER", "x11")  # trying Wayland would print an error
    try:
        pygame = importlib.import_module("pygame")
        pygame.display.init()
    except (ImportError, RuntimeError):  # pygame.error is a RuntimeError
        return None
    return pygame


@dataclass(frozen=True)
class WindowSettings:
    beside_game: bool = setting(
        False,
        fixed=True,
        doc="Open small, leave the game its keyboard, and on Windows hide from screen capture.",
    )


class Window(Daemon):
    """Shows the HUD in a resizable window. Closing it, or pressing Esc or q, ends the run."""

    name = "window"
    slow = True
    essential = False
    ends_run = True
    settings: WindowSettings

    def __init__(self, settings: WindowSettings | None = None) -> None:
        super().__init__(settings)
        self._pygame: Any = None

    def start(self, now: float) -> None:
        if self.settings.beside_game:
            os.environ.setdefault("SDL_WINDOW_NO_ACTIVATION_WHEN_SHOWN", "1")
        self._pygame = _connect()
        if self._pygame is None:
            self.log.warning("cannot open a window: it needs a display and beampilot[window]")

    @on(topics.HUD)
    def show(self, now: float, image: msgs.Image) -> None:
        if (pygame := self._pygame) is None:
            return
        screen = pygame.display.get_surface() or self._open(image)
        place = pygame.Rect(0, 0, image.width, image.height).fit(screen.get_rect())
        if place.width and place.height:
            scaled = cv2.resize(from_image(image), place.size)
            screen.fill("black")
            screen.blit(pygame.image.frombuffer(scaled.data, place.size, "BGR"), place)
            pygame.display.flip()

    @every(0.05)
    def take_events(self, now: float) -> None:
        if (pygame := self._pygame) is None:
            return
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key in (pygame.K_ESCAPE, pygame.K_q):
                self.finished = True

    def stop(self) -> None:
        if self._pygame:
            self._pygame.display.quit()

    def health(self, now: float) -> Health:
        return Health() if self._pygame else Health(msgs.DiagnosticStatus.WARN, "no window")

    def _open(self, image: msgs.Image) -> Any:
        display = self._pygame.display
        desktop_width, desktop_height = display.get_desktop_sizes()[0]
        fitting = 0.9 * min(desktop_width / image.width, desktop_height / image.height)
        wanted = 1.0 if self.settings.beside_game else max(FIRST_WIDTH / image.width, 1.0)
        zoom = min(wanted, fitting)
        display.set_caption("beampilot")
        size = (round(zoom * image.width), round(zoom * image.height))
        screen = display.set_mode(size, self._pygame.RESIZABLE)
        if sys.platform == "win32" and self.settings.beside_game:
            # If this fails, capture reports the game as covered whenever we overlap it.
            handle = ctypes.c_void_p(display.get_wm_info()["window"])
            ctypes.windll.user32.SetWindowDisplayAffinity(handle, _EXCLUDE_FROM_CAPTURE)
        return screen
