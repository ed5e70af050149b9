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
    assert shades[1:3] == [(255, 128, 0)] * 2 and max(shades[0] + shades[3]) < 60


def test_a_hud_that_has_died_does_not_stay_on_show(pygame):
    with Lockstep([Window()]) as host:
        host.publish(topics.HUD, ORANGE)
        reds = []
        for _ in range(110):
            host.step()
            reds.append(pygame.display.get_surface().get_at((5, 5)).r)
    assert reds[90] == 255 and reds[-1] < 60


def test_the_keys_reach_nothing_but_a_simulator(pygame):
    from beampilot.catalog import DAEMONS

    readers = {kind.name for kind in DAEMONS if topics.KEYS in kind.interface().inputs}
    assert readers <= {"simulator", "recorder"}
    assert set(Window.writes) == {topics.KEYS, topics.TAP, topics.SCREEN} and not Window.calls
    with Lockstep([Window()]) as host:  # as the K7's and the game's graphs have it
        host.watch(topics.KEYS, (sent := []).append)
        host.publish(topics.HUD, ORANGE)
        for key in (pygame.K_e, pygame.K_LEFT, pygame.K_UP):
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))
        host.step()
    assert not sent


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
