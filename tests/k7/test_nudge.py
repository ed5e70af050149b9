"""The push that confirms a lane change. opendbc takes over 150 on the column for a hand."""

import pytest

from beampilot_core import topics

TORQUE = "CR_Mdps_StrColTq"
LEFT, RIGHT = 1, -1


def states(rig):
    return rig.published[topics.CAR_STATE]


def nudges(rig):
    return [car.nudge.side for car in states(rig) if car.nudge.side]


def test_the_k7_asks_for_a_nudge(rig):
    assert rig.last(topics.VEHICLE_INFO).needs_nudge


@pytest.mark.parametrize(("torque", "side"), [(151, LEFT), (-151, RIGHT), (400, LEFT)])
def test_a_push_is_a_nudge_to_its_side_until_it_ends(rig, torque, side):
    rig.hold(TORQUE, torque, 0.3).run(0.1)
    assert set(nudges(rig)) == {side} and not states(rig)[-1].nudge.side


def test_the_units_reaction_a_kick_and_a_shaking_wheel_are_no_nudge(rig):
    rig.steer(0.8).hold(TORQUE, -150, 2.0).hold(TORQUE, 500, 0.08).run(0.1)
    for swing in range(20):
        rig.signals[TORQUE] = 300 * (-1) ** swing
        rig.run(0.07)
    assert not nudges(rig)


def test_one_high_frame_before_a_gap_is_no_nudge(rig):
    rig.signals[TORQUE] = 300
    rig.run(0.01).k7.silent.add("MDPS12")
    rig.signals[TORQUE] = 0
    rig.run(0.3).k7.silent.clear()
    assert not nudges(rig.run(0.2))


@pytest.mark.parametrize(
    ("lamp", "torque", "steering"),
    [("Lh", 200, False), ("Rh", -200, False), ("Lh", -200, True), ("Lh", 242, True)],
)
def test_only_a_light_push_to_the_signalled_side_is_not_steering(rig, lamp, torque, steering):
    rig.signals[f"CF_Gway_TurnSig{lamp}"] = 1
    rig.steer().hold(TORQUE, torque, 0.6).run(0.2)
    assert any(car.driver_steering for car in states(rig)) == steering
    assert not states(rig)[-1].steering_paused


def test_a_push_that_goes_on_is_steering_and_confirms_nothing_more(rig):
    rig.signals |= {"CF_Gway_TurnSigLh": 1, TORQUE: 200}
    car = rig.run(1.1).last(topics.CAR_STATE)
    assert car.driver_steering and not car.nudge.side
    rig.hold(TORQUE, 0, 0.2).signals[TORQUE] = 200
    assert rig.run(0.2).last(topics.CAR_STATE).nudge.side == LEFT


def test_a_nudge_still_takes_opposing_torque_away(rig):
    rig.signals["CF_Gway_TurnSigLh"] = 1
    rig.steer(-0.5, 1.0).signals[TORQUE] = 200
    assert rig.run(0.3).asked == (-384 + 2 * (200 - 50), 1)
