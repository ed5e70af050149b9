"""The simulator alone, with nobody driving, so that every figure can be worked out by hand."""

import math

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import seconds
from beampilot_simulator.simulator import Simulator, SimulatorSettings


@pytest.fixture
def simulate(scenario_file):
    def run(each_tick=lambda simulator: None, watch=(), **keys):
        simulator = Simulator(SimulatorSettings(scenario_file(**keys)))
        with Lockstep([simulator]) as host:
            for topic, messages in dict(watch).items():
                host.watch(topic, lambda m, messages=messages: messages.append((host.now, m)))
            while not simulator.finished:
                host.step()
                each_tick(simulator)
        return simulator.report()

    return run


def test_going_straight_on_in_a_bend_is_one_departure(simulate):
    road = {"lanes": 1, "segments": [{"length": 500, "radius": 200}]}
    summary = simulate(duration=2, road=road, ego={"speed": 20}, expect={"lane_departures": 0})
    assert summary["lateral_error_max"] == pytest.approx(
        math.hypot(200, summary["distance"]) - 200, 0.01
    )
    # The error grows as t^2, whose RMS is 1/sqrt(5) of its last value.
    assert summary["lateral_error_rms"] == pytest.approx(
        summary["lateral_error_max"] / 5**0.5, 0.02
    )
    assert (summary["final_lane"], summary["disengagements"], summary["min_gap"]) == (-1, 1, None)
    assert summary["failures"] == ["lane_departures is 1, expected 0"]
    assert not summary["passed"]


def test_a_signalled_move_is_no_departure(simulate):
    road = {"segments": [{"length": 500, "radius": -200}]}
    summary = simulate(
        duration=1.9, road=road, ego={"speed": 20}, events=[{"at": 0, "blinker": "left"}]
    )
    assert (summary["lane_departures"], summary["final_lane"]) == (0, 1)


@pytest.mark.parametrize(("side", "lanes"), [("right", 2), ("left", 1)])
def test_a_signal_excuses_only_a_move_into_a_lane_on_that_side(simulate, side, lanes):
    road = {"lanes": lanes, "segments": [{"length": 500, "radius": -200}]}
    summary = simulate(
        duration=2, road=road, ego={"speed": 20}, events=[{"at": 0, "blinker": side}]
    )
    assert summary["lane_departures"] == 1


def test_a_collision_ends_the_drive_when_the_bumpers_meet(simulate):
    summary = simulate(ego={"speed": 10}, actors=[{"gap": 15}, {"gap": 3, "lane": 1}])
    assert (summary["collisions"], summary["min_gap"]) == (1, 0.0)
    assert summary["distance"] == pytest.approx(15, abs=0.11)


def test_the_drive_ends_with_the_road(simulate):
    summary = simulate(road={"segments": [{"length": 40}]}, ego={"speed": 20})
    assert summary["distance"] == pytest.approx(40, abs=0.25)


def test_braking_is_measured_over_half_a_second(simulate):
    summary = simulate(duration=6, ego={"speed": 15}, events=[{"at": 1, "brake": 5}])
    assert summary["decel_max"] == pytest.approx(5 + 0.012 * 9.81, abs=0.06)
    assert summary["final_speed"] == 0.0


def test_actors_follow_their_script(simulate):
    actions = [{"at": 1, "speed": 4, "accel": 2}, {"at": 0.5, "lane": 0, "over": 2}]
    actors = [
        {"lane": 1, "gap": 20, "speed": 10, "offset": 0.3, "actions": actions},
        {"lane": 2, "gap": 100, "speed": 10},
    ]
    worlds = []
    road = {"oncoming_lanes": 1, "keep": "left"}
    simulate(watch={topics.SIM_WORLD: worlds}, duration=5.05, road=road, actors=actors)
    _, scripted, oncoming = worlds[-1][1].vehicles
    nose = 4.7 / 2 + 4.5 / 2
    assert (scripted.x, scripted.y, scripted.speed) == pytest.approx(
        (nose + 20 + 35, 0.3, 4), abs=0.1
    )
    assert (oncoming.x, oncoming.y, oncoming.yaw) == pytest.approx(
        (nose + 50, -7.2, math.pi), abs=0.1
    )


def test_traffic_keeps_its_distance_from_a_car_that_stands_in_the_road(simulate):
    worlds = []
    road = {"oncoming_lanes": 1, "speed_limit": 20}
    summary = simulate(watch={topics.SIM_WORLD: worlds}, duration=40, road=road, traffic=15)
    assert summary["collisions"] == 0
    assert min(len(world.vehicles) for _, world in worlds) > 6
    last = worlds[-1][1]
    queue = sorted(box.x for box in last.vehicles if abs(box.y) < 1 and box.x <= 0)
    assert len(queue) > 1
    assert np.diff(queue).min() > 4.6 + 1.5


def test_sensors_are_late_and_noisy(simulate):
    states, imus = [], []
    simulate(watch={topics.CAR_STATE: states, topics.IMU: imus}, duration=5, ego={"speed": 20})
    assert {round(now - seconds(m.header.stamp), 3) for now, m in states + imus} == {0.02}
    assert np.std([m.angular_velocity.z for _, m in imus]) == pytest.approx(0.002, rel=0.15)
    assert np.mean([m.linear_acceleration.z for _, m in imus]) == pytest.approx(9.81, abs=0.05)
    assert np.diff([m.speed for _, m in states]).std() == pytest.approx(0.02 * 2**0.5, rel=0.15)


def test_a_stale_command_is_not_followed(simulate):
    def floor_it(simulator):
        old = msgs.ControlCommand(mode=msgs.ControlCommand.DRIVE, throttle=1.0)
        simulator.receive(0.0, topics.CONTROL, old)

    summary = simulate(floor_it, duration=5, ego={"speed": 10})
    assert summary["final_speed"] == 0.0
    assert summary["decel_max"] == pytest.approx(3.5, abs=0.25)
