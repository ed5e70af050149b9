"""The window node, which shows the HUD on the desktop. It needs the `window` extra."""

import ctypes
import importlib
import math
import os
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.pictures import from_image
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_hud import keys, palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.keyboard import Keyboard
from beampilot_hud.viewfinder import letterboxed

MAX_AGE = 1.0  # s, of the picture on show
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
        # Plain X11 shows a picture at once. OpenGL without a GPU takes 13 ms over it.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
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
    driving_keys: bool = setting(False, fixed=True, doc="Let the keys work the simulator's car.")


class Window(Daemon):
    """Shows the HUD in a resizable window, and takes its keys. Closing it ends the run.

    Keys that drive go out on `sim/keys` alone, which only the simulator reads.
    """

    name = "window"
    reads = (topics.STATUS, topics.TRIP, topics.UNITS)
    writes = (topics.SCREEN, topics.TAP, topics.KEYS)
    slow = True
    essential = False
    ends_run = True
    settings: WindowSettings

    def __init__(self, settings: WindowSettings | None = None) -> None:
        super().__init__(settings)
        self._pygame: Any = None
        self._keyboard = Keyboard(self)
        self._help = False
        self._told = (0, 0, False)  # the size and the help that the HUD knows of
        self._shown_at = math.inf

    def start(self, now: float) -> None:
        if self.settings.beside_game:
            os.environ.setdefault("SDL_WINDOW_NO_ACTIVATION_WHEN_SHOWN", "1")
        self._pygame = _connect()
        if self._pygame is None:
            self.log.warning("cannot open a window: it needs a display and beampilot[window]")

    @on(topics.HUD)
    def show(self, now: float, image: msgs.Image) -> None:
        if self._pygame:
            self._shown_at = now
            screen = self._pygame.display.get_surface() or self._open(image)
            self._put(screen, letterboxed(from_image(image), *screen.get_size()))

    @every(0.02)
    def take_events(self, now: float) -> None:
        if (pygame := self._pygame) is None:
            return
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.finished = True
            elif event.type == pygame.KEYDOWN:
                self._press(now, pygame.key.name(event.key), event.dict.get("unicode", ""))
            elif event.type == pygame.KEYUP:  # which SDL also sends on losing the keyboard
                self._keyboard.release(now, pygame.key.name(event.key))
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self.publish(topics.TAP, header(now, ""))
        self._keyboard.repeat(now)
        if screen := pygame.display.get_surface():
            self._keep_current(now, screen)

    def stop(self) -> None:
        if self._pygame:
            self._pygame.display.quit()

    def health(self, now: float) -> Health:
        return Health() if self._pygame else Health(msgs.DiagnosticStatus.WARN, "no window")

    def _press(self, now: float, key: str, typed: str) -> None:
        if key in keys.QUIT:
            self.finished = True
        elif key in keys.HELP:
            self._help = not self._help
        elif key in keys.CARDS:
            self._help = False
            self.publish(topics.TAP, header(now, ""))
        elif self.settings.driving_keys:
            # On many layouts, + and - share their keys with something else.
            self._keyboard.press(now, typed if typed in keys.SPEED_STEPS else key)

    def _keep_current(self, now: float, screen: Any) -> None:
        width, height = screen.get_size()
        if (width, height, self._help) != self._told:
            self._told = width, height, self._help
            told = msgs.Screen(width, height, self.settings.driving_keys, self._help)
            self.publish(topics.SCREEN, told)
        if now - self._shown_at > MAX_AGE:  # a frozen HUD would pass for a live one
            self._shown_at = now
            canvas = Canvas(np.full((height, width, 3), palette.INK, np.uint8))
            middle = canvas.width / 2, canvas.height / 2
            canvas.text("No HUD", *middle, 28, palette.AMBER, 0.5, bold=True)
            self._put(screen, canvas.picture)

    def _put(self, screen: Any, picture: Pixels) -> None:
        screen.blit(self._pygame.image.frombuffer(picture.data, screen.get_size(), "BGR"), (0, 0))
        self._pygame.display.flip()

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
