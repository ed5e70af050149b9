"""The HUD's state, gates and alerts."""

import pytest
from hud_inputs import (
    car,
    drawn,
    has_red_banner,
    picture,
    status,
)

from beampilot_core import topics
from beampilot_core.msgs import Alert, Calibration, DriveStatus
from beampilot_core.stamps import header


def test_the_closed_gate_and_only_the_top_alert_are_named(words):
    gate = Alert("driver_braking", Alert.WARNING, "the driver is braking", "Release it.")
    alerts = [Alert("a", Alert.CRITICAL, "collision ahead", "Brake."), Alert("b", 0, "Lesser")]
    assert has_red_banner(drawn(1, status(1, DriveStatus.OFF, gates=[gate], alerts=alerts)))
    assert {"Not ready", "The driver is braking", "Release it."} <= set(words)
    assert {"Take control", "Collision ahead. Brake."} <= set(words)
    assert "Lesser" not in words


def test_a_stale_status_is_critical_and_never_reads_as_engaged(words):
    assert has_red_banner(drawn(2, status(1), car(2)))
    assert "The supervisor is silent." in words and "Engaged" not in words


def test_the_cars_failsafe_is_critical_whatever_the_supervisor_says(words):
    assert has_red_banner(drawn(1, status(1), car(1, failsafe=True)))
    assert "Stopping" in words and "Engaged" not in words


def test_accents_and_dashes_are_drawn_as_plain_letters_and_not_as_boxes():
    fancy, plain, other = (
        drawn(1, status(1, alerts=[Alert("a", Alert.INFO, text)]))
        for text in ("Škoda Coupé \N{EN DASH} 2", "Skoda Coupe - 2", "Skoda Coupa - 2")
    )
    assert (fancy == plain).all() and (plain != other).any()


SHADOW = Alert("shadow_mode", Alert.INFO, "shadow mode: nothing is sent to the car")


def test_shadow_mode_never_looks_engaged_and_hides_no_alert(words):
    stopped = Alert("stopped", Alert.INFO, "steering waits")
    drawn(1, status(1, alerts=[SHADOW, stopped]), width=640, height=480)
    assert {"Shadowing", "Shadow mode: you steer", "Steering waits"} <= set(words)
    assert "Engaged" not in words


def test_paused_steering_does_not_look_engaged(words):
    drawn(1, status(1, alerts=[Alert("steering_paused", Alert.WARNING, "steering is paused")]))
    assert "Paused" in words
    assert "Engaged" not in words


@pytest.mark.parametrize(("name", "brightest"), [("lead_departed", 0), ("green_light", 1)])
def test_a_departure_is_a_large_bright_card(words, name, brightest):
    alert = Alert(name, Alert.WARNING, "the car ahead has moved off")
    image = drawn(1, picture(1), status(1, alerts=[alert]), width=640, height=480)
    assert "The car ahead has moved off" in words
    assert ((image.argmax(axis=2) == brightest) & (image.max(axis=2) > 200)).mean() > 0.05


@pytest.mark.parametrize(
    ("state", "shown"),
    [
        (Calibration.LEARNING, ["Calibrating 40%"]),
        (Calibration.MOVED, ["Recalibrating 40%"]),
        (Calibration.INVALID, ["The camera points too far off"]),
        (Calibration.CALIBRATED, []),
    ],
)
def test_calibration_shows_until_it_is_done(words, state, shown):
    drawn(1, picture(1), [(topics.CALIBRATION, Calibration(header(0, ""), state, 0.4))])
    assert [word for word in words if "alibrat" in word or "camera" in word] == shown
