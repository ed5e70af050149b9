"""Both ways of capturing on X11, against a real server. Windows uses the second too."""

import subprocess
from contextlib import closing

import pytest

from beampilot_beam_bridge.capture.platforms import open_source
from beampilot_beam_bridge.capture.tracker import GAME_TITLE
from beampilot_core.errors import InputError


@pytest.mark.parametrize("way", ["x11", "screen"])
def test_a_window_is_followed_through_its_life(way, xvfb, window, noise, until_grabbed):
    xvfb()
    window(noise(200, 100), 1000, 600, "BeamNG.drive - Wikipedia - Mozilla Firefox")
    with closing(open_source(way, GAME_TITLE)) as source:
        until_grabbed(source, "no_window")
        game = window(first := noise(320, 180), 40, 30)
        assert until_grabbed(source, first).window == (0, 0, 320, 180)
        game.paint(larger := noise(641, 481))
        game.do("configure", x=200, y=100)
        until_grabbed(source, larger)
        game.do("unmap")
        until_grabbed(source, "window_hidden")
        game.do("map")
        until_grabbed(source, larger)
        game.do("destroy")
        until_grabbed(source, "no_window")
        window(first)
        until_grabbed(source, first)


def test_the_window_itself_is_whole_under_the_hud_and_off_screen(
    xvfb, window, noise, until_grabbed
):
    xvfb()
    game = window(picture := noise(640, 360), -100, 600)
    game.do("configure", border_width=3)
    window(noise(300, 100), 50, 650, "beampilot")
    with closing(open_source("auto", GAME_TITLE)) as source:
        until_grabbed(source, picture)


def test_it_is_found_inside_a_window_managers_frame(
    xvfb, spawn, window, noise, until_grabbed, wait_for
):
    xvfb()
    window(picture := noise(640, 360), 100, 100)
    spawn("openbox", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    from Xlib.display import Display

    display = Display()
    listing = display.get_atom("_NET_CLIENT_LIST")
    wait_for(lambda: getattr(display.screen().root.get_full_property(listing, 0), "value", None))
    for way in ("x11", "screen"):
        with closing(open_source(way, GAME_TITLE)) as source:
            until_grabbed(source, picture)


def test_without_composite_the_screen_is_clamped_and_a_cover_is_named(
    xvfb, window, noise, until_grabbed
):
    xvfb("-extension", "Composite")
    with pytest.raises(InputError, match="Composite"):
        open_source("x11", GAME_TITLE)
    game = window(picture := noise(640, 360), -100, 600)
    with closing(open_source("auto", GAME_TITLE)) as source:
        assert until_grabbed(source, picture[:200, 100:]).window == (-100, 0, 640, 360)
        window(noise(300, 100), 50, 650, "beampilot")
        until_grabbed(source, "window_covered")
        game.do("raise_window")
        until_grabbed(source, picture[:200, 100:])
        game.do("configure", x=1280)
        until_grabbed(source, "window_off_screen")


def test_no_display_is_one_clear_error(monkeypatch):
    pytest.importorskip("Xlib", reason="the beamng extra is not installed")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(InputError, match="DISPLAY"):
        open_source("x11", GAME_TITLE)
