"""Driving with a model that plans in time. The ideal model's output is made to look like one's."""

import dataclasses

import numpy as np
import pytest

from beampilot_core import msgs, topics

TIMES = (10 * (np.arange(33) / 32) ** 2).astype(np.float32)
END_TO_END = ["planner.end_to_end=true"]


def plan_with(drive, wish, **fields):
    """Give each output a plan that holds `wish(motion)`, an acceleration, until it is at rest."""
    motions = drive.log(topics.MOTION)

    def add_plan(model):
        motion = motions[-1][1] if motions else msgs.Motion(speed=15.0)
        accel = np.float32(wish(motion))
        speed = np.maximum(np.float32(max(motion.speed, 0)) + accel * TIMES, 0)
        run = np.cumsum(np.diff(TIMES, prepend=0) * speed, dtype=np.float32)
        path = model.path
        points = (
            np.interp(run, path.x, v).astype(np.float32) for v in (path.x, path.y, path.z, path.std)
        )
        planned = {"times": TIMES, "speed": speed, "accel": accel * (speed + TIMES[1] * accel > 0)}
        extra = {"timed": True} | {name: value() for name, value in fields.items()}
        return dataclasses.replace(model, path=msgs.Curve(*points, 1.0), **planned, **extra)

    drive.intercept(topics.MODEL, add_plan)
    return motions


def at(log, time):
    return next(message for when, message in log if when >= time)


def red_light(drive):
    """Stop 90 m on, and go again at 17 s."""
    return lambda m: 1.0 if drive.now > 17 else -(m.speed**2) / (2 * max(90 - m.odometer, 0.5))


def test_end_to_end_stops_where_the_model_would_and_goes_on_its_word(make_drive):
    drive = make_drive(duration=22, ego={"speed": 15, "set_speed": 15}, settings=END_TO_END)
    motions = plan_with(drive, red_light(drive), timed=lambda: not 14 < drive.now < 16.5)
    summary = drive.run()
    assert at(motions, 17).speed == pytest.approx(0, abs=0.05)
    assert at(motions, 17).odometer == pytest.approx(90, abs=3)
    assert at(motions, 21.5).speed == pytest.approx(3.7, abs=1)
    assert (summary["disengagements"], set(drive.alerts)) == (0, {"green_light"})


@pytest.mark.parametrize(("settings", "timed"), [([], True), (END_TO_END, False)])
def test_the_plan_is_ignored_by_default_or_if_it_is_mistimed(make_drive, settings, timed):
    drive = make_drive(duration=4, ego={"speed": 15, "set_speed": 15}, settings=settings)
    motions = plan_with(drive, red_light(drive), timed=lambda: timed)
    drive.run()
    assert motions[-1][1].speed == pytest.approx(15, abs=0.3)


def test_an_eager_model_passes_neither_the_set_speed_nor_a_lead(make_drive):
    ego, actors = {"speed": 15, "set_speed": 15}, [{"gap": 110}]
    drive = make_drive(duration=16, ego=ego, actors=actors, settings=END_TO_END)
    motions = plan_with(drive, lambda _: 2.0)
    assert drive.run()["min_gap"] > 3
    assert max(motion.speed for _, motion in motions) < 15.4


def test_a_panicking_model_brakes_no_harder_than_the_profile(make_drive):
    drive = make_drive(duration=4, ego={"speed": 25, "set_speed": 25}, settings=END_TO_END)
    plan_with(drive, lambda _: -9.0, brake_warning=lambda: drive.now > 2)
    assert drive.run()["decel_max"] == pytest.approx(3.2, abs=0.4)
    assert drive.alerts["collision_warning"] == pytest.approx(2.1, abs=0.15)


def test_a_path_at_rest_on_an_unmarked_road_does_not_end_the_drive(make_drive):
    drive = make_drive(duration=4, ego={"speed": 0, "set_speed": 0})
    plan_with(drive, lambda _: 0.0)
    drive.intercept(
        topics.MODEL,
        lambda model: dataclasses.replace(
            model, lane_lines=[dataclasses.replace(c, probability=0.0) for c in model.lane_lines]
        ),
    )
    assert drive.run()["disengagements"] == 0
    assert "no_road" not in drive.alerts


def test_a_model_that_changes_lane_too_does_not_add_to_the_move(make_drive):
    def change_lane(swerving):
        events, ego = [{"at": 0.5, "blinker": "left"}], {"speed": 25, "set_speed": 25}
        drive = make_drive(duration=8, road={"lanes": 3}, ego=ego, events=events)
        plans, poses = drive.log(topics.PLAN), drive.log(topics.GROUND_TRUTH)

        def swerve(model):
            aside = 3.6 * np.clip(model.path.x / 80, 0, 1) ** 2 * model.changing_lane
            path = dataclasses.replace(model.path, y=model.path.y + aside)
            return dataclasses.replace(model, path=path)

        def changing():
            return bool(plans) and plans[-1][1].lane_change == msgs.Plan.CHANGING

        if swerving:
            drive.intercept(topics.MODEL, swerve)
            plan_with(drive, lambda _: 0.0, changing_lane=changing)
        drive.run()
        return [pose.pose.pose.position.y for _, pose in poses]

    usual = change_lane(swerving=False)
    assert usual[-1] == pytest.approx(3.6, abs=0.2)
    assert change_lane(swerving=True) == pytest.approx(usual, abs=0.03)
