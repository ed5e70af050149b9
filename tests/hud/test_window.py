"""These run on SDL's dummy driver, which has surfaces and events but no screen."""

import sys

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import to_image
from beampilot_hud.window import Window, can_open_window

ORANGE = to_image(np.full((90, 160, 3), (0, 128, 255), np.uint8), msgs.Header())


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return pytest.importorskip("pygame", reason="the window extra is not installed")


def test_the_hud_keeps_its_shape_and_colours_in_a_resized_window(pygame):
    with Lockstep([Window()]) as host:
        host.publish(topics.HUD, ORANGE)
        screen = pygame.display.set_mode((321, 400))
        host.publish(topics.HUD, ORANGE)
        shades = [tuple(screen.get_at((160, row)))[:3] for row in (105, 115, 285, 295)]
    assert shades == [(0, 0, 0), (255, 128, 0), (255, 128, 0), (0, 0, 0)]


@pytest.mark.parametrize(
    ("kind", "key", "ends"),
    [("QUIT", 0, True), ("KEYDOWN", 27, True), ("KEYDOWN", ord("q"), True), ("KEYDOWN", 32, False)],
)
def test_closing_escape_and_q_end_the_run(pygame, kind, key, ends):
    window = Window()
    with Lockstep([window]) as host:
        host.publish(topics.HUD, ORANGE)
        pygame.event.post(pygame.event.Event(getattr(pygame, kind), key=key))
        host.step()
    assert window.finished == ends


@pytest.mark.parametrize("driver", ["dummy", "no such driver"])
def test_a_display_that_nobody_sees_does_not_count(pygame, monkeypatch, driver):
    monkeypatch.setenv("SDL_VIDEODRIVER", driver)
    assert not can_open_window()


def test_without_pygame_there_is_a_warning_and_no_error(monkeypatch, caplog):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert not can_open_window()
    with Lockstep([Window()]) as host:
        host.publish(topics.HUD, ORANGE)
        host.step()
    assert [record.levelname for record in caplog.records] == ["WARNING"]
