"""Heads in comma's axes (y right, z down), decoded into ROS's."""

import math
from dataclasses import replace

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.finite import is_finite
from beampilot_core.stamps import header
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Moment
from beampilot_planning.departures import Departures

GREY = np.full((804, 512), 40, np.uint8)
TIMES = 10 * (np.arange(33) / 32) ** 2
every_interface = pytest.mark.parametrize("interface", "ABCDEFG")


def close(expected):
    return pytest.approx(expected, rel=2e-3, abs=2e-3)  # most give 16-bit floats


def logit(chance):
    return math.log(chance / (1 - chance))


@pytest.fixture
def see(stand_in):
    def run(interface, height=1.25, speed=None, frames=5, **heads):
        model = DrivingModel(stand_in(interface, **heads))
        return [model.run(GREY, height, Moment(speed=speed)) for _ in range(frames)][-1]

    return run


def lines():
    head = np.zeros((2, 4, 33, 2))
    head[0, 1], head[1, 1, :, 0] = (-1.8, 1.25), math.log(0.2)
    return head


def plan(interface):
    """Slowing from 20 m/s at 1 m/s^2, and turning right at 0.1 rad/s."""
    head = np.zeros((2, 33, 15))
    head[0, :, 0], head[0, :, 1] = 20 * TIMES - TIMES**2 / 2, TIMES**2
    head[0, :, 3], head[0, :, 6], head[0, :, 11], head[0, :, 14] = 20 - TIMES, -1, 0.1 * TIMES, 0.1
    head[1, :, 1] = math.log(0.5)
    if interface not in "DFG":
        return head
    hypotheses = np.ones((5, 991))
    hypotheses[3] = [*head.ravel(), 2.0]
    return hypotheses


def leads(interface):
    """Leads 40, 50 and 60 m ahead, half a metre to the right, at 22 m/s."""
    head = np.zeros((2, 3, 6, 4))
    head[0, :, 0, :3] = [(40, 0.5, 22), (50, 0.5, 22), (60, 0.5, 22)]
    head[1, :, 0, :3] = np.log([2.0, 0.25, 0.5])
    if interface not in "DFG":
        return head
    return [[*head[:, 2].ravel(), -1, -1, 1], [*head[:, 0].ravel(), 1, 1, -1]]


@every_interface
def test_lines_and_edges(see, interface):
    edges = np.zeros((2, 33, 2))
    edges[1, :, 0] = 5.0
    seen = see(
        interface, lane_lines=lines(), lane_lines_prob=[0, 0, -5, logit(0.9)], road_edges=edges
    )
    left = seen.lane_lines[seen.LEFT]
    assert (left.y[0], left.z[0], left.std[0], left.probability) == close((1.8, -1.25, 0.2, 0.9))
    assert left.x[[0, 16, 32]] == close([0, 48, 192])
    assert seen.road_edges[1].y[0] == -5.0
    assert is_finite(seen)


@every_interface
def test_the_plan_is_the_likeliest_and_runs_for_ten_seconds(see, interface):
    seen = see(interface, plan=plan(interface), desired_curvature=[0.005])
    assert (seen.path.x[-1], seen.path.y[-1], seen.path.std[-1]) == close((150, -100, 0.5))
    assert (seen.times[16], seen.speed[16], seen.accel[16]) == close((2.5, 17.5, -1))
    assert seen.curvature == pytest.approx(-0.1 / 20, rel=0.01)


@every_interface
def test_leads_and_their_speed_over_the_ground(see, interface):
    heads = {"plan": plan(interface), "lead": leads(interface), "lead_prob": [logit(0.8), 0, -9]}
    first, second, third = see(interface, **heads).leads
    assert (first.probability, first.x, first.y, first.speed) == close((0.8, 40, -0.5, 22))
    assert (first.x_std, first.y_std, first.speed_std) == close((2, 0.25, 0.5))
    assert (second.x, third.x) == ((40, 60) if interface in "DFG" else (50, 60))
    # It believes that we do 20 m/s, so the lead is 2 m/s faster than we really are.
    assert see(interface, speed=23.0, **heads).leads[0].speed == close(25)


@every_interface
def test_motion_desires_and_forecasts(see, interface):
    gas, firm, hard = (14, 11, 13) if interface in "DG" else (39, 10, 12)  # each at 4 s
    meta = np.full(48, -20.0)
    meta[[gas, firm, hard]] = logit(0.7), logit(0.4), logit(0.2)
    seen = see(
        interface,
        pose=[20, 1, 0.5, 0.01, 0.02, 0.1, math.log(0.3)],
        wide_from_device_euler=[0.01, 0.02, 0.03],
        desire_state=[0, 0, 0, math.log(13)],
        desire_pred=[0] * 12 + [math.log(3)],
        meta=meta,
    )
    assert (*seen.motion, seen.motion_std[0]) == close((20, -1, -0.5, 0.01, -0.02, -0.1, 0.3))
    assert seen.wide_angles == close([0.01, -0.02, -0.03])
    assert seen.desire_state[3] == close(0.65)
    assert seen.desire_forecast[[0, 8, 12]] == close([0.125, 0.1, 0.3])
    forecasts = seen.gas_press, seen.firm_braking, seen.hard_braking
    assert [len(each) for each in forecasts] == [5, 5, 5]
    assert [each[1] for each in forecasts] == close([0.7, 0.4, 0.2])
    assert not seen.changing_lane  # nobody asked it to


def test_a_camera_twice_as_high_sees_a_world_twice_as_large(see):
    seen = see("B", height=2.5, lane_lines=lines(), plan=plan("B"), pose=[20, 0, 0, 0, 0, 0.1])
    left = seen.lane_lines[seen.LEFT]
    assert (left.x[16], left.y[0], left.std[0]) == close((96, 3.6, 0.4))
    assert (seen.speed[0], seen.motion[0], seen.motion[5]) == close((40, 40, -0.1))


def test_a_model_that_has_not_found_the_road_does_not_blow_it_up(see):
    assert see("B", road_transform=[0, 0, 0.0]).scale < 2


@pytest.mark.parametrize(
    ("firm", "hard", "frames", "warns"),
    [(0.8, 0.2, 5, True), (0.8, 0.2, 4, False), (0.6, 0.2, 9, False), (0.8, 0.1, 9, False)],
)
def test_hard_braking_must_be_expected_for_five_frames(see, firm, hard, frames, warns):
    meta = [0, 0, 0, 0, logit(firm), 0, logit(hard)]
    assert see("B", frames=frames, meta=meta).brake_warning == warns


@pytest.mark.parametrize(("chance", "lasts"), [(9.0, True), (-9.0, False)])
def test_a_lane_change_lasts_until_the_model_has_finished_it(stand_in, chance, lasts):
    model = DrivingModel(stand_in("B", desire_state=[0, 0, 0, chance, -9]))
    assert model.run(GREY, 1.25, Moment(lane_change=msgs.Blinker.LEFT)).changing_lane
    assert model.run(GREY, 1.25).changing_lane == lasts


def test_a_plan_that_opens_after_a_wait_gives_the_k7_its_green_light(see, wired):
    waiting, going, node = see("B"), see("B", plan=plan("B")), Departures()
    notices, in_drive = wired(node)[topics.NOTICES], msgs.Gearbox(msgs.Gearbox.DRIVE)
    for now in np.arange(0, 3, 0.05):
        stamped = header(now, "")
        node.receive(now, topics.CAR_STATE, msgs.CarState(stamped, gearbox=in_drive))
        node.receive(now, topics.MODEL, replace(going if now > 2 else waiting, header=stamped))
        node.watch(now)
        assert not notices or now > 2
    assert [alert.name for alert in notices[0].alerts] == ["green_light"]


def test_beampilots_own_model_claims_no_speed_and_no_lane_change():
    seen = DrivingModel().run(GREY, 1.22, Moment(speed=20.0, lane_change=msgs.Blinker.LEFT))
    assert (len(seen.times), len(seen.motion), seen.changing_lane) == (0, 0, False)
    assert (seen.leads[0].speed, seen.leads[0].speed_std) == close((0, 1000))
