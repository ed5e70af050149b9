"""A private X server, and windows on it that are painted pixel by pixel."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest

GAME = "BeamNG.drive - 0.39.4.0.20972 - RELEASE - Vulkan"


def _wait_for(attempt, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := attempt()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


@pytest.fixture
def wait_for():
    """Call a function until it returns something true, and return that."""
    return _wait_for


@pytest.fixture
def spawn():
    """Start programs that end with the test, or skip it if one is not installed."""
    running = []

    def start(*command, **options):
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        running.append(subprocess.Popen(command, **options))
        return running[-1]

    yield start
    for process in reversed(running):
        process.terminate()
        process.communicate()


@pytest.fixture
def xvfb(spawn, monkeypatch):
    """Start an X server with a screen of 1280x800, and make it the display."""
    pytest.importorskip("Xlib", reason="the beamng extra is not installed")

    def start(*options):
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset", *options]
        server = spawn(*command, "-nolisten", "tcp", stdout=subprocess.PIPE)
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("XAUTHORITY", os.devnull)
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    return start


class Painted:
    """An X11 window whose background is a given BGR picture, so the server repaints it."""

    def __init__(self, picture, left=0, top=0, title=GAME):
        from Xlib.display import Display

        self._display = Display()
        self._window = self._display.screen().root.create_window(left, top, 1, 1, 0, 24)
        self._window.set_wm_name(title)
        self.paint(picture)
        self.do("map")

    def paint(self, picture):
        from Xlib import X

        height, width = picture.shape[:2]
        pixmap = self._window.create_pixmap(width, height, 24)
        context = pixmap.create_gc()
        padded = np.dstack([picture, np.zeros((height, width), np.uint8)])
        for top in range(0, height, 32):  # a request holds 256 kB at most
            rows = padded[top : top + 32]
            pixmap.put_image(context, 0, top, width, len(rows), X.ZPixmap, 24, 0, rows.tobytes())
        self._window.change_attributes(background_pixmap=pixmap)
        self._window.configure(width=width, height=height)
        self.do("clear_area")

    def do(self, request, **values):
        getattr(self._window, request)(**values)
        self._display.sync()


@pytest.fixture
def window():
    kept = []  # a window closes when its connection is collected

    def make(*arguments):
        kept.append(Painted(*arguments))
        return kept[-1]

    return make


@pytest.fixture
def noise():
    """Return a BGR picture that is like no other."""
    generator = np.random.default_rng(0)
    return lambda width, height: generator.integers(0, 256, (height, width, 3), np.uint8)


@pytest.fixture
def until_grabbed(wait_for):
    """Grab until a source gives the wanted picture, or closes the gate of the wanted name."""
    from beampilot_beam_bridge.capture.source import NoPictureError

    def wait(source, wanted):
        def attempt():
            try:
                picture = source.grab()
            except NoPictureError as error:
                return isinstance(wanted, str) and error.gate.name == wanted and error.gate
            return np.array_equal(picture.pixels[..., :3], wanted) and picture

        return wait_for(attempt)

    return wait
