import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_core.stamps import header
from beampilot_planning.learning.learner import Learner, LearnerSettings
from beampilot_planning.learning.store import SAVED
from beampilot_simulator.vehicles import vehicle_info

WINDING = {
    "segments": [{"length": 50}]
    + [{"length": 160, "radius": r, "transition": 80} for r in (300, -300, 400, -250, 300, -400)]
}


def test_the_learners_find_what_the_simulator_hides(make_drive):
    ego = {"speed": 20, "set_speed": 20, "steer_lag": 0.4, "steer_ratio_error": 0.25}
    drive = make_drive(road=WINDING, ego=ego)
    values, cars = drive.log(topics.LEARNED), drive.log(topics.CAR_STATE)
    drive.run()
    learned = values[-1][1]
    # At one speed the ratio and the understeer show only together.
    true_gain = 15 * 1.25 * (2.75 / 400 + (1 / 11.5 - 1 / 17) / 9.81)
    assert learned.steer_ratio * (2.75 / 400 + learned.understeer) == pytest.approx(
        true_gain, rel=0.03
    )
    assert learned.steer_lag == pytest.approx(0.4 + 0.13, abs=0.05)
    assert learned.angle_offset == pytest.approx(cars[0][1].steering_angle, abs=math.radians(0.2))


def test_ratio_and_understeer_come_apart_over_a_range_of_speeds(make_drive):
    radii = (60, -60, 60, 300, -300, 300, -300, 300)
    road = {
        "segments": [{"length": 30}]
        + [{"length": 100 + abs(r) / 3, "radius": r, "transition": 70} for r in radii]
    }
    drive = make_drive(
        duration=120, road=road, ego={"vehicle": "bus", "speed": 10, "set_speed": 22}
    )
    values = drive.log(topics.LEARNED)
    drive.run()
    assert values[-1][1].steer_ratio == pytest.approx(20, rel=0.07)
    assert values[-1][1].understeer == pytest.approx((1 / 6.5 - 1 / 10) / 9.81, rel=0.3)


def test_a_long_straight_teaches_nothing_wrong(make_drive):
    drive = make_drive(duration=60, ego={"speed": 25, "set_speed": 25})
    values = drive.log(topics.LEARNED)
    drive.run()
    assert values[-1][1].steer_ratio == pytest.approx(15, rel=0.03)
    assert values[-1][1].steer_lag == pytest.approx(0.28, abs=0.05)


def test_the_pose_filter_finds_bank_and_grade(make_drive):
    road = {
        "segments": [
            {"length": 600, "radius": 500, "transition": 60, "bank_deg": 4, "grade_deg": -3}
        ]
    }
    drive = make_drive(duration=15, road=road, ego={"speed": 15, "set_speed": 15})
    motions = drive.log(topics.MOTION)
    summary = drive.run()
    motion, body = motions[-1][1], drive.simulator.car.body
    assert np.degrees([motion.bank, motion.grade]) == pytest.approx([4, -3], abs=0.4)
    assert motion.odometer == pytest.approx(summary["distance"], rel=0.005)
    assert motion.yaw == pytest.approx(body.yaw, abs=0.01)


@pytest.fixture
def start(wired):
    def started(folder, info=None):
        learner = Learner(LearnerSettings(str(folder)))
        published = wired(learner)
        learner.receive(0.0, topics.VEHICLE_INFO, info or vehicle_info("k7"))
        learner.learn(0.0)
        return learner, published[topics.LEARNED]

    return started


def edit_saved(folder, **values):
    (path,) = folder.iterdir()
    saved = json.loads(path.read_text())
    saved["values"].update(values)
    path.write_text(json.dumps(saved))
    return path


def test_values_are_kept_for_each_vehicle_and_rack_until_reset(tmp_path, start):
    start(tmp_path)[0].stop()
    edit_saved(tmp_path, steer_ratio=14.7)
    other_rack = vehicle_info("k7")
    other_rack.rack = "../quick"
    other, others = start(tmp_path, other_rack)
    other.stop()
    learner, values = start(tmp_path)
    assert (values[-1].steer_ratio, others[-1].steer_ratio) == (14.7, 16.8)
    assert len(list(tmp_path.iterdir())) == 2

    assert learner.reset(0.0, msgs.TriggerRequest()).success
    assert start(tmp_path)[1][-1].steer_ratio == 16.8


def test_a_reset_is_refused_while_the_stack_steers(tmp_path, start):
    learner, _ = start(tmp_path)
    learner.receive(0.0, topics.CONTROL, msgs.ControlCommand(mode=msgs.ControlCommand.DRIVE))
    assert not learner.reset(0.0, msgs.TriggerRequest()).success


@pytest.mark.parametrize(
    "damage", [b"", b'{"format": 1, "val', b"[]", b"\xff\xfe\0", b'{"format": "x"}']
)
def test_a_damaged_file_is_set_aside_with_a_message(tmp_path, start, damage, caplog):
    start(tmp_path)[0].stop()
    path = edit_saved(tmp_path)
    path.write_bytes(damage)
    learner, values = start(tmp_path)
    assert values[-1].steer_ratio == 16.8
    (aside,) = tmp_path.iterdir()
    assert aside != path
    assert aside.read_bytes() == damage
    assert aside.name in caplog.text
    assert learner.health(0.0).level == msgs.DiagnosticStatus.WARN


def assert_bounded(learned):
    assert 6 < learned.steer_ratio < 43
    assert -0.002 < learned.understeer < 0.03
    assert abs(learned.angle_offset) < 0.3
    assert 0.05 < learned.steer_lag <= 1.0
    assert 1 < learned.torque_gain < 4
    assert 0 < learned.torque_friction < 0.3
    assert 0.5 < learned.throttle_gain < 8
    assert 1 < learned.brake_gain < 25


def test_no_saved_value_gets_past_the_bounds(tmp_path_factory, start):
    @given(st.dictionaries(st.sampled_from(SAVED), st.floats() | st.none() | st.text(max_size=3)))
    def check(values):
        folder = tmp_path_factory.mktemp("learned")
        start(folder)[0].stop()
        edit_saved(folder, **values)
        assert_bounded(start(folder)[1][-1])

    check()


@pytest.mark.parametrize("seed", range(3))
def test_no_nonsense_from_the_sensors_gets_past_the_bounds(start, seed):
    learner, values = start("")
    random = np.random.default_rng(seed)
    for step in range(600):
        now, (a, b, c, d) = step / 20, np.sin(step * random.normal(0.02, 0.001, 4)).tolist()
        stamped = header(now, "")
        learner.receive(now, topics.MOTION, msgs.Motion(stamped, speed=20, yaw_rate=a, accel=b))
        learner.receive(now, topics.CAR_STATE, msgs.CarState(stamped, 20, -9 * c, d))
        command = msgs.ControlCommand(stamped, mode=1, steering_torque=c, throttle=abs(d))
        learner.receive(now, topics.CONTROL, command)
        learner.learn(now)
        assert_bounded(values[-1])
