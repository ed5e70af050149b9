import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import frames, msgs, topics
from beampilot_core.camera import Lens, Mount
from beampilot_core.lockstep import Lockstep
from beampilot_core.msgs import Alert, Calibration, DriveStatus, TrafficSignal, TripStatus
from beampilot_core.pictures import CameraFeed, from_image
from beampilot_core.stamps import header
from beampilot_hud.canvas import Canvas
from beampilot_hud.hud import Hud, HudSettings
from beampilot_hud.wording import UNKNOWN, distance_text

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
    hud.outlets = {topics.HUD: images.append, topics.UNITS: lambda _: None}
    hud.receive(now, topics.CAMERA_MOUNT, msgs.CameraMount(FORWARD, 1.5))
    for topic, message in itertools.chain(*inputs):
        hud.receive(now, topic, message)
    hud.draw(now)
    return from_image(images[0]).astype(int)


def is_line(pixel):
    return pixel[0] > 160


def has_red_banner(image):
    return is_red(image[115, 30]) and is_red(image[1, 320])


def is_red(pixel):
    return pixel[2] > 180 and max(pixel[:2]) < 90


def trip(time, x=0.0, yaw=0.0, signal=None, **fields):
    """A route east along y = 0 from x = -20, that turns north at x = 60, on streets of 8 m."""
    east, north = np.arange(-20.0, 60), np.arange(0.0, 300)
    route = msgs.Route(end=370.0, x=np.r_[east, 0 * north + 60], y=np.r_[0 * east, north])
    route.from_node, route.to_node = np.array([1, 2]), np.array([2, 3])
    roads = msgs.RoadGraph(
        in_position=np.array([-200.0, 0, 0, 60, -200, 0]),
        out_position=np.array([200.0, 0, 0, 60, 400, 0]),
        in_radius=np.full(2, 4.0),
        out_radius=np.full(2, 4.0),
    )
    shown = {"state": TripStatus.DRIVING, "remaining": 350 - x, "speed_limit": 13.9, **fields}
    pose = frames.transform(time, "map", "base_link", (x, 0.0, 0.0), (0.0, 0.0, yaw))
    return [
        (topics.ROADS, roads),
        (topics.ROUTE, route),
        (topics.POSE, frames.odometry(pose, msgs.Twist())),
        (topics.TRIP, TripStatus(header(time, ""), 1, **shown)),
        (topics.SIGNALS, msgs.TrafficSignals(header(time, ""), [signal] if signal else [])),
    ]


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
    assert sure > doubtful + 40 > absent + 80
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
    assert image[350, 30].max() < 80 and image[300, 200:280, 0].max() > 150
    assert "No camera picture" in words


def test_the_path_is_green_only_while_engaged():
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=curve(0.0, z=0.0)))]
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1))[300, 320]
    assert green > blue > red
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1, DriveStatus.OFF))[300, 320]
    assert blue > green > red


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        ("km/h", {"90", "100", "25 m", "closing 18 km/h"}),
        ("mph", {"56", "62", "81 ft", "closing 11 mph"}),
    ],
)
def test_speeds_and_the_lead_are_given_in_the_chosen_units(words, units, expected):
    lead = leads(1, gap=24.6, x=25 + FORWARD, speed=20.0)
    image = drawn(1, picture(1), model(1), status(1), car(1), lead, units=units)
    assert expected | {units, "Engaged"} <= set(words)
    assert image[213, 320].min() > 200  # its bar, just under the road at 25 m (row 210)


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


def test_a_blind_spot_shows_on_its_own_side():
    image = drawn(1, picture(1), [(topics.BLIND_SPOTS, msgs.BlindSpots(header(1, ""), left=True))])
    assert image[150:250, :40, 2].max() > 200 > image[150:250, 600:, 2].max()


def test_no_card_hides_a_blind_spot():
    spots = [(topics.BLIND_SPOTS, msgs.BlindSpots(header(1, ""), left=True))]
    image = drawn(1, status(1), spots, [(topics.SCREEN, msgs.Screen(560, 360, True, help=True))])
    assert image[182, 38, 2] > 200 > 100 > image[182, 38, 0]


def test_accents_and_dashes_are_drawn_as_plain_letters_and_not_as_boxes():
    fancy, plain, other = (
        drawn(1, status(1, alerts=[Alert("a", Alert.INFO, text)]))
        for text in ("Škoda Coupé \N{EN DASH} 2", "Skoda Coupe - 2", "Skoda Coupa - 2")
    )
    assert (fancy == plain).all() and (plain != other).any()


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
@given(
    st.floats(-1e6, 1e6),
    st.floats(-1e6, 1e6),
    st.integers(0, 3),
    st.text(max_size=120),
    st.booleans(),
)
def test_wild_values_are_drawn_without_harm(x, y, points, text, camera):
    path = msgs.Curve(*np.full((4, points), x, np.float32), 1.0)
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=path))]
    alerts = [Alert("a", Alert.WARNING, text, text)]
    lead = leads(1, gap=x, x=x, y=y, speed=y)
    radar = [(topics.RADAR, msgs.RadarTracks(header(1, ""), [msgs.RadarTrack(1, y, x)]))]
    lost = trip(1, x, y, reason=text, state=TripStatus.RECOVERING) if points % 2 else []
    seen = picture(1) if camera else []
    image = drawn(1, seen, model(1, y), plan, lead, radar, lost, car(1), status(1, alerts=alerts))
    assert image.shape == (360, 640, 3) and not has_red_banner(image)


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


@pytest.mark.parametrize(("active", "shown"), [(True, "72"), (False, UNKNOWN)])
def test_the_set_speed_is_the_cars_own_where_it_has_a_cruise(words, active, shown):
    drawn(1, car(1), status(1), [(topics.CRUISE, msgs.StockCruise(header(1, ""), active, 20.0))])
    assert words[:4] == ["90", "km/h", shown, "set"]


@pytest.mark.parametrize(("limit", "shown"), [(13.9, ["auto", "50"]), (36.1, ["100", "130"])])
def test_a_trip_shows_its_limit_its_next_turn_and_why_it_waits(words, limit, shown):
    waiting = {"state": TripStatus.WAITING_FOR_SIGNAL, "reason": "a red light"}
    drawn(
        1, car(1), status(1), trip(1, speed_limit=limit, next_turn=1, turn_distance=60, **waiting)
    )
    assert {*shown, "60 m", "350 m to go", "Stopping for a red light"} <= set(words)


@pytest.mark.parametrize(
    ("yaw", "corner", "onward"), [(0, (84, 277), (44, 277)), (np.pi / 2, (114, 307), (114, 267))]
)
def test_the_map_turns_with_the_car(yaw, corner, onward):
    # The car is at (84, 307) and a pixel is 2 m, so the corner is 30 px from it.
    image = drawn(1, picture(1, shade=0), trip(1, yaw=yaw))
    for u, v in (corner, onward):
        assert image[v, u, 0] > 200 > image[v, u, 2]
    u, v = 2 * np.array(corner) - onward  # the same street, the way that the route does not go
    assert 120 > image[min(v, 320), u, 0] > 60 > image[260, 30, 0]


@pytest.mark.parametrize(
    ("nodes", "x", "lit"), [((1, 2), 50.0, True), ((2, 1), 50.0, False), ((1, 2), -10.0, False)]
)
def test_only_a_light_ahead_that_governs_our_way_is_shown(nodes, x, lit):
    red = TrafficSignal(*nodes, x, 0.0, 0.0, TrafficSignal.RED)
    assert (drawn(1, trip(1, signal=red))[229, 137, 2] > 200) == lit


def test_vehicle_boxes_and_the_map_are_drawn_on_a_trip_and_never_otherwise():
    box = msgs.VehicleBox(1, 10.0, 5.0, length=4.5, width=1.8, height=1.5)
    boxes = [(topics.NEARBY, msgs.NearbyVehicles(header(1, ""), vehicles=[box]))]
    assert (drawn(1, trip(1), boxes) != drawn(1, trip(1))).any(axis=2).sum() > 500
    assert (drawn(1, trip(1, state=TripStatus.OFF), boxes) == drawn(1)).all()


def test_a_radar_track_is_marked_at_its_foot():
    tracks = [msgs.RadarTrack(1, 15 + FORWARD, 3.0)]
    marked = drawn(1, picture(1), [(topics.RADAR, msgs.RadarTracks(header(1, ""), tracks))])
    rows, columns = (marked != drawn(1, picture(1))).any(axis=2).nonzero()
    assert (columns.mean(), rows.min()) == pytest.approx((220, 230), abs=2)


def test_the_gauges_lean_the_way_that_the_car_lies_and_steers(words):
    info = [(topics.VEHICLE_INFO, msgs.VehicleInfo(steering=msgs.VehicleInfo.STEER_TORQUE))]
    image = drawn(1, picture(1), model(1, left=1.2), info, car(1, steering_torque=-0.5), status(1))
    assert {"40 cm", "50%"} <= set(words)
    lane, steering = (np.flatnonzero(image[row, 490:620, 1] > 180) + 490 for row in (305, 334))
    assert lane.mean() < 550 and steering.mean() > 562  # either side of their middle


def test_a_car_steered_by_angle_shows_its_share_of_the_cornering_limit(words):
    plan = msgs.Plan(header(1, ""), curvature=np.array([1 / 625]), limits=msgs.Limits(2.5))
    drawn(1, car(1), status(1), [(topics.PLAN, plan)])
    assert "40%" in words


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


@pytest.mark.parametrize("stamp", [9.4, 10.6])
def test_nothing_old_or_from_another_clock_is_shown(stamp):
    stamped, lead = header(stamp, ""), leads(stamp, gap=20.0, x=22.0)
    rest = [
        (topics.PLAN, msgs.Plan(stamped, path=curve(0.0, z=0.0))),
        (topics.RADAR, msgs.RadarTracks(stamped, [msgs.RadarTrack(1, 20.0, 3.0)])),
        (topics.BLIND_SPOTS, msgs.BlindSpots(stamped, True, True)),
        (topics.CRUISE, msgs.StockCruise(stamped, True, 20.0)),
    ]
    old = drawn(10, status(10), picture(stamp), model(stamp), car(stamp), lead, trip(stamp), rest)
    assert (old == drawn(10, status(10))).all()


@pytest.mark.parametrize(
    ("window", "size"),
    [
        ((1001, 563), (1001, 563)),
        ((400, 900), (400, 900)),
        ((160, 100), (320, 200)),
        ((0, 0), (640, 360)),
    ],
)
def test_it_draws_at_its_windows_size_with_the_lines_still_on_the_picture(window, size):
    screen = [(topics.SCREEN, msgs.Screen(*window))]
    marked = np.zeros((360, 640, 3), np.uint8)
    marked[226:235, 266:275, 2] = 255  # on the road at (15, 1.5)
    seen = list(FEED.messages(1, marked))[1:]
    plain, lined = (drawn(1, screen, seen, model(1, 1.5, sure)) for sure in (0.0, 1.0))
    assert plain.shape[1::-1] == size
    v, u = (
        np.mean(((plain[..., 2] > 200) & (plain[..., 1] < 40)).nonzero(), axis=1)
        .round()
        .astype(int)
    )
    assert lined[v, u, 0] > 100 > plain[v, u, 0]
    assert drawn(1, screen, fit_window=False).shape == (360, 640, 3)


@pytest.mark.parametrize(
    ("metres", "metric", "imperial"),
    [
        (-1, "0 m", "0 ft"),
        (30.48, "30 m", "100 ft"),
        (123, "120 m", "400 ft"),
        (998, "1.0 km", "0.6 mi"),
    ],
)
def test_distances_are_rounded_more_as_they_grow(metres, metric, imperial):
    assert (distance_text(metres, "km/h"), distance_text(metres, "mph")) == (metric, imperial)


@pytest.mark.parametrize("driving", [True, False])
def test_the_help_lists_driving_keys_only_where_they_work(words, driving):
    drawn(1, [(topics.SCREEN, msgs.Screen(640, 360, driving, help=True))])
    assert "Quit" in words and ("Steer" in words) == driving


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

    cards = {"Diagnostics", "Nodes", "Network"}
    assert not cards & after(0, report("model", "running"))
    learned = [(topics.LEARNED, msgs.LearnedValues(header(5, ""), steer_ratio=14.26))]
    tyres = [(topics.TYRES, msgs.TyrePressures(header(5, ""), np.array([240e3, 0, 250e3, 251e3])))]
    assert {"Diagnostics", "1 of 2", "14.3", "250, 251 kPa"} <= after(5, learned, tyres, taps=1)
    assert "14.3" not in after(6)
    board = report("board", "200 MB free", msgs.KeyValue("wlan0", "192.0.2.7"))
    assert {"Nodes", "200 MB free", "model", "silent for 6 s"} <= after(6, board, taps=1)
    assert {"Network", "wlan0", "192.0.2.7"} <= after(7, taps=1)
    assert not cards & after(7, taps=1)
    assert "Diagnostics" in after(8, taps=1)
    assert not cards & after(24)
    danger = status(30, alerts=[Alert("collision_warning", Alert.CRITICAL, "collision ahead")])
    assert not cards & after(30, car(30), danger, taps=1)
    crowd = [report(f"node{number:02}", "running") for number in range(40)]
    assert any(word.endswith(" more") for word in after(31, *crowd, taps=2))
