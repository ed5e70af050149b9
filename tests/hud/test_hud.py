import dataclasses
import itertools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_core.camera import Lens, Mount
from beampilot_core.lockstep import Lockstep
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.pictures import CameraFeed, from_image
from beampilot_core.stamps import header
from beampilot_hud.canvas import Canvas
from beampilot_hud.hud import Hud, HudSettings

# Through this lens, a point on the road at (x, y) is at u = 320 - 500 y / x, v = 180 + 750 / x.
FEED = CameraFeed(Lens(640, 360, 500.0, 500.0, 320.0, 180.0), Mount(1.5))
FORWARD = 2.0


def curve(y, probability=1.0, z=-1.5):
    x = np.linspace(0, 100, 33, dtype=np.float32)
    return msgs.Curve(x, 0 * x + y, 0 * x + z, 0 * x + 0.1, probability)


def picture(time, shade=60):
    return list(FEED.messages(time, np.full((360, 640, 3), shade, np.uint8)))[1:]


def model(time, left=2.0, probability=1.0):
    lines = [curve(6, 0.0), curve(left, probability), curve(-2), curve(-6, 0.0)]
    return [(topics.MODEL, msgs.ModelOutput(header(time, ""), lines))]


def status(time, state=DriveStatus.ENGAGED, **fields):
    return [(topics.STATUS, DriveStatus(header(time, ""), state, 27.78, **fields))]


def car(time, **fields):
    return [(topics.CAR_STATE, msgs.CarState(header(time, ""), 25.0, **fields))]


def leads(time, **fields):
    return [(topics.LEADS, msgs.Leads(header(time, ""), [msgs.Lead(**fields)]))]


@pytest.fixture
def words(monkeypatch):
    """Every line of text that is drawn."""
    drawn, draw = [], Canvas.text

    def text(canvas, line, *rest, **named):
        drawn.append(line)
        draw(canvas, line, *rest, **named)

    monkeypatch.setattr(Canvas, "text", text)
    return drawn


def drawn(now, *inputs, **chosen):
    hud, images = Hud(HudSettings(**chosen)), []
    hud.outlets[topics.HUD] = images.append
    hud.receive(now, topics.CAMERA_MOUNT, msgs.CameraMount(FORWARD, 1.5))
    for topic, message in itertools.chain(*inputs):
        hud.receive(now, topic, message)
    hud.draw(now)
    return from_image(images[0]).astype(int)


def is_line(pixel):
    return pixel[0] > 180


def has_red_banner(image):
    blue, green, red = image[-30, 30]
    return red > 180 and max(blue, green) < 90


def test_a_line_lands_where_the_pinhole_puts_it():
    row = drawn(1, picture(1), model(1))[255, :320, 0]  # 10 m ahead
    assert np.flatnonzero(row > 130).mean() == pytest.approx(220, abs=0.75)


def test_overlays_follow_the_picture_when_it_is_scaled_and_cropped():
    image = drawn(1, picture(1), model(1), width=640, height=480)
    assert image.shape == (480, 640, 3)
    assert np.flatnonzero(image[340, :320, 0] > 130).mean() == pytest.approx(320 - 400 / 3, abs=1)


def test_a_doubtful_line_is_fainter_and_an_absent_one_is_not_drawn():
    sure, doubtful, absent = (
        drawn(1, picture(1), model(1, probability=p))[255, 220, 0] for p in (1.0, 0.4, 0.01)
    )
    assert sure > doubtful + 50 > absent + 100
    assert absent == 60


def test_lines_stay_on_their_own_picture_in_whatever_order_topics_arrive():
    first, second = picture(1.0, shade=40), picture(1.05, shade=100)
    for order in ((model(1.0), first, second), (first, second, model(1.0))):
        image = drawn(1.06, *order)
        assert image[300, 320, 0] == 40 and is_line(image[255, 220])
    early = drawn(1.06, first, model(1.0), model(1.05, left=1.0))
    assert is_line(early[255, 220]) and not is_line(early[255, 270])
    both = drawn(1.06, first, model(1.0), model(1.05, left=1.0), second)
    assert both[300, 320, 0] == 100 and is_line(both[255, 270]) and not is_line(both[255, 220])


def test_the_picture_goes_on_without_a_dead_model(words):
    image = drawn(1.3, picture(1.0), model(1.0), picture(1.3, shade=100))
    assert image[255, 220].tolist() == [100] * 3
    assert "No model output" in words


@pytest.mark.parametrize("data", [None, b"", b"not a JPEG"])
def test_a_frozen_or_broken_picture_is_not_shown(words, data):
    info, (topic, preview) = picture(1 if data is None else 2, shade=200)
    if data is not None:
        preview = dataclasses.replace(preview, data=np.frombuffer(data, np.uint8))
    image = drawn(2, [info, (topic, preview)], model(2))
    assert image[300, 320].max() < 80 and image[300, :, 0].max() > 180
    assert "No camera picture" in words


def test_the_path_is_green_only_while_engaged():
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=curve(0.0, z=0.0)))]
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1))[300, 320]
    assert green > blue > red
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1, DriveStatus.OFF))[300, 320]
    assert blue > green > red


@pytest.mark.parametrize(
    ("units", "expected"),
    [("km/h", {"90", "100", "closing 18 km/h"}), ("mph", {"56", "62", "closing 11 mph"})],
)
def test_speeds_and_the_lead_are_given_in_the_chosen_units(words, units, expected):
    lead = leads(1, gap=24.6, x=25 + FORWARD, speed=20.0)
    image = drawn(1, picture(1), model(1), status(1), car(1), lead, units=units)
    assert expected | {units, "25 m", "Engaged"} <= set(words)
    assert image[212, 320].min() > 200  # its bracket, just under the road at 25 m (row 210)


def test_the_closed_gate_and_only_the_top_alert_are_named(words):
    gate = Alert("driver_braking", Alert.WARNING, "the driver is braking")
    alerts = [Alert("a", Alert.CRITICAL, "collision ahead", "Brake."), Alert("b", 0, "Lesser")]
    assert has_red_banner(drawn(1, status(1, DriveStatus.OFF, gates=[gate], alerts=alerts)))
    assert {"Not ready", "The driver is braking", "Collision ahead", "Brake."} <= set(words)
    assert "Lesser" not in words


def test_a_stale_status_is_critical_and_never_reads_as_engaged(words):
    assert has_red_banner(drawn(2, status(1), car(2)))
    assert "The supervisor is silent" in words and "Engaged" not in words


def test_the_cars_failsafe_is_critical_whatever_the_supervisor_says(words):
    assert has_red_banner(drawn(1, status(1), car(1, failsafe=True)))
    assert "Stopping" in words and "Engaged" not in words


def test_a_blind_spot_shows_on_its_own_side():
    image = drawn(1, picture(1), [(topics.BLIND_SPOTS, msgs.BlindSpots(header(1, ""), left=True))])
    assert image[:, :120, 2].max(axis=1)[150:300].max() > 200 > image[150:300, 520:, 2].max()


def test_alone_it_publishes_at_20_hz_and_soon_misses_the_supervisor():
    images = []
    with Lockstep([Hud()]) as host:
        host.watch(topics.HUD, images.append)
        for _ in range(250):
            host.step()
    assert len(images) == 50
    assert (images[0].encoding, images[0].width, images[0].height) == ("bgr8", 640, 360)
    assert not has_red_banner(from_image(images[0])) and has_red_banner(from_image(images[-1]))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.integers(0, 3), st.text(max_size=120))
def test_wild_values_are_drawn_without_harm(x, y, points, text):
    path = msgs.Curve(*np.full((4, points), x, np.float32), 1.0)
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=path))]
    alerts = [Alert("a", Alert.WARNING, text, text)]
    lead = leads(1, gap=x, x=x, y=y, speed=y)
    image = drawn(1, model(1, left=y), plan, lead, car(1), status(1, alerts=alerts))
    assert image.shape == (360, 640, 3) and not has_red_banner(image)


def test_a_polygon_that_runs_off_the_sides_covers_what_opencv_alone_would():
    turn = np.linspace(0, 2 * math.pi, 60)
    corners = np.array([320 + 600 * np.cos(turn), 180 + 150 * np.sin(turn)]).T.round()
    ours, plain = np.zeros((2, 360, 640, 3), np.uint8)
    Canvas(ours).polygon(corners, (200, 200, 200), 0.5)
    cv2.fillPoly(plain, [corners.astype(np.int32)], (100, 100, 100), cv2.LINE_AA)
    assert cv2.absdiff(ours, plain).mean() < 0.2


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
    assert ((image.argmax(axis=2) == brightest) & (image.max(axis=2) > 200)).mean() > 0.06


@pytest.mark.parametrize(("active", "shown"), [(True, "72"), (False, "--")])
def test_the_set_speed_is_the_cars_own_where_it_has_a_cruise(words, active, shown):
    drawn(1, car(1), status(1), [(topics.CRUISE, msgs.StockCruise(header(1, ""), active, 20.0))])
    assert words[:4] == ["90", "km/h", shown, "set"]


@pytest.mark.parametrize(("limit", "shown"), [(13.9, ["50", "limit"]), (36.1, ["100", "set"])])
def test_a_trip_shows_its_progress_and_the_speed_that_binds(words, limit, shown):
    trip = msgs.TripStatus(header(1, ""), 1, msgs.TripStatus.WAITING_FOR_SIGNAL)
    trip.reason, trip.remaining, trip.speed_limit = "red light", 1234.0, limit
    drawn(1, car(1), status(1), [(topics.TRIP, trip)])
    assert words[2:4] == shown
    assert {"Waiting for a signal, 1.2 km to go", "Red light"} <= set(words)


def test_taps_turn_the_cards_which_close_by_time_or_for_danger(words):
    hud = Hud(HudSettings(width=640, height=480))
    hud.outlets[topics.HUD] = lambda _: None

    def after(now, *inputs, taps=0):
        for topic, message in [*itertools.chain(*inputs), *[(topics.TAP, header(now, ""))] * taps]:
            hud.receive(now, topic, message)
        words.clear()
        hud.draw(now)
        return set(words)

    def report(name, message, *values):
        entry = msgs.DiagnosticStatus(0, name, message, "", list(values))
        return [(topics.DIAGNOSTICS, msgs.DiagnosticArray(status=[entry]))]

    cards = {"Network", "Diagnostics"}
    assert not cards & after(0, report("model", "running"))
    board = report("board", "200 MB free", msgs.KeyValue("wlan0", "192.0.2.7"))
    assert {"Network", "wlan0", "192.0.2.7"} <= after(5, board, taps=1)
    assert {"Diagnostics", "200 MB free", "model", "silent for 6 s"} <= after(6, taps=1)
    assert not cards & after(7, taps=1)
    assert "Network" in after(8, taps=1)
    assert not cards & after(24)
    danger = status(30, alerts=[Alert("collision_warning", Alert.CRITICAL, "collision ahead")])
    assert not cards & after(30, car(30), danger, taps=1)
    crowd = [report(f"node{number:02}", "running") for number in range(30)]
    assert any(word.endswith(" more") for word in after(31, *crowd, taps=2))
