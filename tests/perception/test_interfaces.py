"""What each interface is fed. Picture n holds n in its road view, and n + 100 in its wide view."""

import cv2
import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.pictures import to_image
from beampilot_core.stamps import header
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Feeder, Moment, pack
from beampilot_perception.interfaces import INTERFACES
from beampilot_perception.model import Model, ModelSettings

LEFT, RIGHT = msgs.Blinker.LEFT, msgs.Blinker.RIGHT
every_interface = pytest.mark.parametrize("interface", "ABCDEFG")


def picture(number):
    views = np.full((804, 512), number, np.uint8)
    views[256:512] += 100
    return views


def listen(model):
    """Return a table that always holds the `fed_` outputs of the model's last run."""
    fed = {}
    for stage in model.stages:

        def run(feeds, real=stage.session.run):
            results = real(feeds)
            fed.update({n[4:]: v.tolist() for n, v in results.items() if n.startswith("fed_")})
            return results

        stage.session.run = run
    return fed


@pytest.fixture
def show(stand_in, interface):
    """Show numbered pictures, each at its time. Return what was last fed, and the last output."""
    model = DrivingModel(stand_in(interface, probe=True), threads=1)
    assert model.interface.name == interface
    fed = listen(model)

    def run(numbers, time=lambda n: 1.8e9 + n / 20, **known):
        for number in numbers:
            output = model.run(picture(number), 1.25, Moment(time(number), **known))
        return fed, output

    return run


def test_planes_are_in_commas_order():
    views = np.zeros((804, 512), np.uint8)
    views[:2, :2] = [[1, 3], [2, 4]]
    views[256:258, :2] = [[11, 13], [12, 14]]
    views[[512, 576, 640, 704], 0] = 5, 15, 6, 16
    assert pack(views)[:, :, 0, 0].tolist() == [[1, 2, 3, 4, 5, 6], [11, 12, 13, 14, 15, 16]]


@pytest.mark.parametrize(
    ("interface", "older", "features"),
    [
        ("A", 106, range(14, 107, 4)),
        ("B", 106, range(14, 107, 4)),
        ("C", 106, range(14, 111, 4)),
        ("D", 109, range(11, 110)),
        ("E", 106, [0] * 5 + [*range(2, 107, 4)]),
        ("F", 106, range(14, 111, 4)),
        ("G", 109, range(11, 110)),
    ],
)
def test_histories_hold_the_right_frames_oldest_first(show, interface, older, features):
    fed, output = show(range(1, 111))
    assert fed["pictures"] == [older, 110, older + 100, 210]
    assert fed["features"] == list(features)
    assert output.timed
    if interface in "DG":
        assert fed["prev_desired_curv"] == [2 * n for n in range(10, 110)]


@pytest.mark.parametrize(
    ("interface", "zeros"),
    [("F", {"prev_desired_curv": 25}), ("G", {"nav_features": 256, "nav_instructions": 150})],
)
def test_what_openpilot_leaves_at_zero_stays_there(stand_in, interface, zeros):
    model = DrivingModel(stand_in(interface, probe=True, desired_curvature=[0.01]), threads=1)
    fed = listen(model)
    for number in range(1, 7):
        model.run(picture(number), 1.25)
    assert {name: fed[name] for name in zeros} == {name: [0] * n for name, n in zeros.items()}


@every_interface
def test_everything_starts_at_zero_and_does_again_after_a_break(show):
    for first in (1, 60, 30):  # the start, a long gap, and time going back
        fed, output = show([first])
        assert fed["pictures"] == [0, first, 0, first + 100]
        assert not any(fed["features"][:-1])
        assert not output.timed
        show(range(first + 1, first + 10))


@every_interface
@pytest.mark.parametrize(("side", "desire"), [(LEFT, 3), (RIGHT, 4)])
def test_a_lane_change_is_one_pulse_that_ages(show, interface, side, desire):
    assert not any(show(range(1, 5))[0]["desires"])
    fed, output = show(range(5, 14), lane_change=side)
    after = 8 if interface in "DG" else 2  # rows, of one frame or of four
    assert fed["desires"][-after - 1 :] == [desire] + [0] * after
    assert sum(fed["desires"]) == desire
    assert output.changing_lane


@every_interface
def test_the_traffic_side_the_speed_and_the_lags_are_fed(show, interface):
    assert show([1])[0]["traffic_convention"] == [1, 0]
    fed, _ = show([2], keep_left=True, speed=21.5, steer_lag=0.3, pedal_lag=0.5)
    assert fed["traffic_convention"] == [0, 1]
    if interface in "ABE":
        assert fed["action_t"] == pytest.approx([0.375, 0.875])
    if lag := {"D": 0.5, "F": 0.4, "G": 0.5}.get(interface):
        assert fed["lateral_control_params"] == [21.5, float(np.float16(lag))]


@pytest.mark.parametrize("interface", "ABCEF")
def test_dropped_frames_leave_every_history_in_step(show, interface):
    show(range(1, 8))
    fed, output = show([8, 12], lane_change=LEFT)
    assert (fed["pictures"][:2], output.timed) == ([8, 12], True)
    assert fed["desires"][-3:] == [0, 3, 0]
    fed, output = show([13], lane_change=LEFT)
    assert (fed["pictures"][:2], output.timed) == ([8, 13], False)  # picture 9 never came
    assert output.leads[0].speed_std == 1000
    fed, _ = show([14, 15, 16], lane_change=LEFT)
    assert fed["features"][-4:] == ([4, 8, 12, 16] if interface in "CF" else [0, 4, 8, 12])
    assert fed["desires"][-4:] == [0, 3, 0, 0]


@pytest.mark.parametrize("interface", "D")
def test_neighbouring_frames_tell_no_speed_just_after_a_drop(show):
    fed, output = show([1, 2, 3, 6])
    assert (fed["features"][-5:], output.timed) == ([1, 2, 3, 3, 3], False)
    assert show([7])[1].timed


@pytest.mark.parametrize("interface", "AB")
@pytest.mark.parametrize("rate", [10, 24, 25, 29.97, 50, 60])
def test_any_rate_of_pictures_gives_histories_at_20_hz(show, rate):
    count = round(rate)
    show(range(1, count), time=lambda n: n / rate)
    for number in range(count, 2 * count + 1):
        fed, output = show([number], time=lambda n: n / rate, lane_change=RIGHT)
        assert fed["pictures"][:3] == [earlier := number - round(0.2 * rate), number, earlier + 100]
        assert output.timed
    assert fed["features"][-5] / rate == pytest.approx(1.0, abs=0.05)
    assert fed["desires"][-6:] == [4, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("rate", [24, 25, 29.97, 50, 60])
def test_a_picture_50_ms_old_is_made_where_the_video_has_none(rate):
    grain = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (804, 1024)), (0, 0), 4)
    scene = cv2.normalize(grain, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)

    def views(time):  # panning at 300 pixels a second
        return cv2.warpAffine(scene, np.array([[1, 0, -300 * time], [0, 1, 0]]), (512, 804))

    feeder = Feeder(next(each for each in INTERFACES if each.name == "D"))
    for number in range(7):
        feeder.take(views(number / rate), Moment(number / rate))
    older, newer = feeder.inputs(0)["input_imgs"][0, [0, 6]].astype(float)
    (shift, _), _ = cv2.phaseCorrelate(newer[:, 20:-20], older[:, 20:-20])
    assert feeder.timed and 2 * shift == pytest.approx(15, abs=1)


@pytest.mark.parametrize("interface", "B")
def test_jitter_and_a_drifting_clock_are_not_taken_for_drops(show):
    jitter = np.random.default_rng(0).uniform(-0.008, 0.008, 151)
    for number in range(1, 151):
        fed, _ = show([number], time=lambda n: n * 0.0503 + jitter[n])
        assert fed["pictures"][0] == max(number - 4, 0)


def test_an_overflow_is_not_fed_back(stand_in):
    model = DrivingModel(stand_in("B", probe=True, hidden_state=[np.inf]))
    fed = listen(model)
    for number in range(1, 7):
        model.run(picture(number), 1.25)
    assert not any(fed["features"])


@pytest.fixture
def node(stand_in, wired):
    def make(**settings):
        made = Model(ModelSettings(str(stand_in("B", probe=True)), **settings))
        wired(made)
        made.receive(0.0, topics.CAMERA_MOUNT, msgs.CameraMount(height=1.25))
        return made, listen(made.model)

    return make


def send(node, number, lane_change=msgs.Plan.KEEPING, side=0):
    now, stamped = number / 20, header(number / 20, "")
    node.receive(now, topics.CAR_STATE, msgs.CarState(stamped, blinker=msgs.Blinker(side)))
    node.receive(now, topics.PLAN, msgs.Plan(stamped, lane_change=lane_change))
    node.receive(now, topics.VIEWS, to_image(picture(number), stamped))


def test_the_node_pulses_when_the_planner_moves_and_not_on_the_signal(node):
    model, fed = node()
    send(model, 1, msgs.Plan.WAITING, RIGHT)
    assert not any(fed["desires"])
    for number, side in enumerate([RIGHT] * 4 + [0, LEFT, LEFT, LEFT], 2):
        send(model, number, msgs.Plan.CHANGING, side)
    assert fed["desires"][-3:] == [0, 4, 0]


@pytest.mark.parametrize(
    ("keep", "on_map", "convention"),
    [("map", None, [1, 0]), ("map", True, [0, 1]), ("left", None, [0, 1]), ("right", True, [1, 0])],
)
def test_the_side_of_the_road_is_the_users_or_else_the_maps(node, keep, on_map, convention):
    model, fed = node(keep=keep)
    if on_map:
        model.receive(0.0, topics.ROADS, msgs.RoadGraph(keep_left=True))
    send(model, 1)
    assert fed["traffic_convention"] == convention


@pytest.mark.parametrize(("duration", "slow"), [(0.04, False), (0.08, True)])
def test_a_model_too_slow_for_20_hz_is_named_once(node, wired, caplog, duration, slow):
    model, _ = node(gpu=False)
    notices = wired(model)[topics.NOTICES]
    model.steady = iter(np.arange(100) * duration).__next__
    for number in range(1, 30):
        send(model, number)
    assert ("80 ms a frame, too slow for 20 Hz" in model.health(1.5).message) == slow
    assert {alert.name for told in notices for alert in told.alerts} == (
        {"model_slow"} if slow else set()
    )
    assert caplog.text.count("B.onnx (interface B) runs on CPU: 80 ms") == slow
