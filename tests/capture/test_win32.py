"""Windows is played by a few Python functions here, so this checks our logic and not its API."""

import ctypes
import runpy
import sys
from types import SimpleNamespace

import pytest

from beampilot_beam_bridge.capture.tracker import GAME_TITLE, find_window

WHOLE = (0, 0, 1920, 1080)
STACK = {  # the frontmost first; boxes are left, top, right, bottom
    1: {"title": "a driver's overlay", "box": WHOLE, "style": 0x00080020},
    2: {"title": "beampilot", "box": (0, 0, 640, 360), "affinity": 0x11},
    3: {"title": "on another desktop", "box": WHOLE, "cloaked": 2},
    4: {"title": "BeamNG.drive - 0.39 - hidden helper", "box": WHOLE, "visible": False},
    5: {"title": "BeamNG.drive", "box": (100, 200, 400, 600)},
    6: {"title": "minimised", "box": WHOLE, "iconic": True},
    7: {
        "title": "BeamNG.drive - 0.39.4.0.20972 - RELEASE - Direct3D11",
        "box": (-50, 30, 1230, 750),
    },
    8: {"title": "behind", "box": WHOLE},
}


def fact(name, default=0):
    return lambda handle, *_: STACK.get(handle.value, {}).get(name, default)


def fill(reference, *values):
    (ctypes.c_long * len(values)).from_buffer(reference._obj)[:] = values
    return True


def client_rect(handle, size):
    left, top, right, bottom = fact("box", WHOLE)(handle)
    return handle.value in STACK and fill(size, 0, 0, right - left, bottom - top)


def window_attribute(handle, attribute, value, size):
    fill(value, *{9: fact("box")(handle), 14: [fact("cloaked")(handle)]}[attribute])


WINDOWS = SimpleNamespace(
    EnumWindows=lambda visit, _: all(visit(window, 0) for window in STACK),
    IsWindowVisible=fact("visible", True),
    IsIconic=fact("iconic"),
    GetWindowLongW=fact("style"),
    InternalGetWindowText=lambda handle, text, _: setattr(text, "value", fact("title", "")(handle)),
    GetWindowDisplayAffinity=lambda handle, value: fill(value, fact("affinity")(handle)),
    GetClientRect=client_rect,
    ClientToScreen=lambda handle, point: fill(point, *fact("box")(handle)[:2]),
    GetSystemMetrics={76: -1280, 77: 0, 78: 3200, 79: 1080}.get,
    SetThreadDpiAwarenessContext=lambda context: None,
    DwmGetWindowAttribute=window_attribute,
)


@pytest.fixture
def desktop(monkeypatch):
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: WINDOWS, raising=False)
    monkeypatch.setattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE, raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        return runpy.run_module("beampilot_beam_bridge.capture.win32_desktop")["Win32Desktop"]()


def test_the_game_is_found_and_only_what_a_screenshot_would_show_covers_it(desktop):
    assert find_window(desktop, GAME_TITLE) == 7
    assert (desktop.place(7), desktop.screen()) == ((-50, 30, 1280, 720), (-1280, 0, 3200, 1080))
    assert list(desktop.above(7)) == [(100, 200, 300, 400)]


def test_a_minimised_cloaked_or_closed_window_has_no_place(desktop):
    assert [desktop.place(window) for window in (6, 3, 99)] == [None] * 3
    assert (desktop.title(99), list(desktop.above(99))) == ("", [])
