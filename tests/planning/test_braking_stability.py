"""Full braking at speed, which unloads the rear axle until the car oversteers."""

import dataclasses

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_planning.braking_stability import BrakingStability
from beampilot_simulator.dynamics import Chassis
from beampilot_simulator.vehicles import VEHICLES

BRAKE_AT = 7.0  # s, by when the car has settled in its bend
IN_LANE = (3.6 - 1.9) / 2  # m that a car has to either side


@pytest.fixture
def brake(make_drive, monkeypatch):
    """Have the plan brake fully, whatever the planner makes of the road.

    Returns the largest lane error from then on, and the drive's summary.
    """
    for name, spec in VEHICLES.items():  # so that even the bus can keep up any speed
        monkeypatch.setitem(VEHICLES, name, dataclasses.replace(spec, power=1e7))

    def run(speed, cornering=0.0, *, weather="clear", via="", events=(), **ego):
        bend = {"radius": speed**2 / cornering, "transition": 3 * speed} if cornering else {}
        drive = make_drive(
            via=via,
            duration=30,
            weather=weather,
            road={"segments": [{"length": speed}, {"length": 3000, **bend}]},
            ego={"speed": speed, "set_speed": speed, **ego},
            events=list(events),
        )
        car, errors, speeds = drive.simulator.car, [], []

        def overrule(plan):
            # Until then it holds its speed, whatever would have capped that.
            braking = drive.now >= BRAKE_AT
            accel = np.full_like(plan.accel, -9.0 if braking else speed - car.body.speed)
            return dataclasses.replace(plan, accel=accel, emergency_braking=braking)

        def follow():
            if drive.now >= BRAKE_AT:
                errors.append(abs(car.body.offset))
                speeds.append(car.body.speed)
            return car.at_rest

        drive.intercept(topics.PLAN, overrule)
        summary = drive.run(follow)
        assert speeds[0] > 0.99 * speed and car.at_rest
        assert summary["decel_max"] > 6.0
        return max(errors), summary

    return run


@pytest.mark.parametrize("weather", ["clear", "rain"])
@pytest.mark.parametrize("vehicle", ["sedan", "sports", "bus", "k7"])
def test_every_car_stops_straight_from_the_highest_set_speed(brake, vehicle, weather):
    assert brake(70, vehicle=vehicle, weather=weather)[0] < 0.3


@pytest.mark.parametrize(
    ("vehicle", "speed", "weather"),
    [
        ("sedan", 70, "clear"),
        ("sedan", 55, "rain"),
        ("sports", 70, "clear"),
        ("bus", 44, "rain"),
        ("k7", 40, "clear"),
    ],
)
def test_and_in_a_gentle_bend(brake, vehicle, speed, weather):
    assert brake(speed, 1.0, vehicle=vehicle, weather=weather)[0] < 0.3


@pytest.mark.parametrize(
    "ego",
    [
        {"steer_lag": 0.45},
        {"steer_ratio_error": 0.3},
        {"vehicle": "sports", "steer_ratio_error": -0.25},
        {"vehicle": "sports", "steer_lag": 0.25},
    ],
    ids=str,
)
def test_and_with_steering_that_the_stack_misjudges(brake, ego):
    assert brake(55, 1.0, **ego)[0] < IN_LANE / 2


@pytest.mark.parametrize("vehicle", ["sedan", "sports"])
def test_and_in_a_car_whose_axles_go_wholly_with_their_load(brake, vehicle, monkeypatch):
    """CommonRoad's are such. This sedan is unstable under full braking from 27 m/s up."""
    monkeypatch.setattr(Chassis, "_loaded", lambda _, stiffness, load: stiffness)
    assert brake(70, vehicle=vehicle)[0] < 0.3


def test_a_straight_stop_loses_none_of_its_braking(brake):
    summary = brake(55)[1]
    reaction = 0.25  # s, of the pedals
    assert summary["distance"] < 55 * (BRAKE_AT + reaction) + 55**2 / (2 * 8.8)


@pytest.mark.parametrize("via", ["", "beamng"])
@pytest.mark.parametrize("vehicle", ["sedan", "sports"])
def test_the_backend_finishes_the_stop_without_a_spin(brake, vehicle, via):
    if via:
        pytest.importorskip("lupa")
    events = [{"at": BRAKE_AT + 0.3, "stall": "controller"}]
    error, summary = brake(60, vehicle=vehicle, via=via, events=events)
    assert error < IN_LANE and summary["lateral_accel_max"] < 1.0


@pytest.mark.parametrize(
    ("speed", "wanted", "cornering", "eased"),
    [
        (55, 1.0, 2.5, True),
        (55, 0.0, -1.5, True),
        (55, 1.0, 1.4, False),
        (55, 2.5, 1.0, False),  # running wide
        (25, 1.0, 2.5, False),  # stable by itself
        (55, None, 2.5, False),  # the driver's own steering
    ],
)
def test_braking_is_eased_only_while_the_tail_comes_round(speed, wanted, cornering, eased):
    stability, learned = BrakingStability(), msgs.LearnedValues(understeer=0.0025)
    motion = msgs.Motion(speed=speed, yaw_rate=cornering / speed)
    stability.update(None if wanted is None else wanted / speed**2, motion)
    accel = stability.limit(-9.0, motion, 2.75, learned)
    assert -7.0 < accel <= -4.5 if eased else accel == -9.0
    assert stability.limit(-3.5, motion, 2.75, learned) == -3.5
    for _ in range(101):
        stability.update(cornering / speed**2, motion)
    assert stability.limit(-9.0, motion, 2.75, learned) == -9.0
