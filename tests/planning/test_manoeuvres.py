"""openpilot's 15 longitudinal manoeuvres, with our simulator's lag and noise.

openpilot passes them at a gap of 0.4 m, with neither. We ask for 2 m.
"""

import dataclasses
import math

import pytest

from beampilot_core import msgs, topics


def lead(gap, speed, at=0, to=None, accel=None):
    actions = [] if to is None else [{"at": at, "speed": to, "accel": accel}]
    return [{"gap": gap, "speed": speed, "actions": actions}]


def unseen_for_2_s(drive):
    def blind(**empty):
        return lambda message: dataclasses.replace(message, **empty) if drive.now < 2 else message

    drive.intercept(topics.MODEL, blind(leads=[], objects=[]))
    drive.intercept(topics.RADAR, blind(tracks=[]))


def no_throttle(drive):
    drive.intercept(topics.CONTROL, lambda command: dataclasses.replace(command, throttle=0.0))


def radar_only(drive):
    """The camera has no first lead to give."""
    drive.intercept(topics.MODEL, lambda model: dataclasses.replace(model, leads=[], objects=[]))


def set_speed_is_nan_at_first(drive):
    def spoil(request):
        wanted = request.action == request.SET_SPEED and drive.now < 1
        return dataclasses.replace(request, speed=math.nan) if wanted else request

    drive.intercept(topics.DRIVER, spoil)


def hill(radians):
    return {"segments": [{"length": 2000, "grade_deg": math.degrees(radians)}]}


# Ego speed, duration, the scenario's other keys, and what is done to the graph.
CASES = {
    1: (25, 20, {"actors": lead(120, 30, 0, 0, 30)}, None),
    2: (20, 20, {"actors": lead(90, 20, 0, 0, 20)}, None),
    3: (20, 50, {"actors": lead(35, 20, 15, 0, 1)}, None),
    4: (20, 50, {"actors": lead(35, 20, 15, 0, 2)}, None),
    5: (20, 50, {"actors": lead(35, 20, 15, 0, 3)}, None),
    6: (20, 40, {"actors": lead(35, 20, 2, 0, 20 / 6.8)}, unseen_for_2_s),
    7: (20, 30, {"actors": lead(120, 0)}, unseen_for_2_s),
    8: (20, 30, {"actors": lead(120, 0), "road": hill(-0.1)}, no_throttle),
    9: (20, 30, {"actors": lead(120, 0), "road": hill(0.1)}, no_throttle),
    10: (20, 25, {"road": hill(0.1)}, no_throttle),
    11: (20, 20, {"actors": lead(50, 15)}, radar_only),
    12: (0, 20, {"actors": lead(10, 0)}, radar_only),
    13: (
        15,
        30,
        {"actors": lead(60, 0), "events": [{"at": 2, "set_speed": 20}]},
        set_speed_is_nan_at_first,
    ),
}


@pytest.mark.parametrize("number", CASES)
def test_the_gap_stays_above_2_m(make_drive, number):
    speed, duration, keys, interfere = CASES[number]
    drive = make_drive(duration=duration, ego={"speed": speed, "set_speed": 36}, **keys)
    if interfere:
        interfere(drive)
    summary = drive.run()
    assert summary["collisions"] == 0
    assert number == 10 or summary["min_gap"] >= 2.0
    assert summary["final_speed"] == pytest.approx(15 if number == 11 else 0, abs=0.4)
    assert summary["disengagements"] == 0 or interfere is no_throttle


def test_14_a_disabled_system_leaves_the_pedals_alone(make_drive):
    drive = make_drive(duration=20, ego={"speed": 25}, events=[{"at": 0, "cancel": True}])
    commands = drive.log(topics.CONTROL)
    drive.run()
    assert {(c.mode, c.throttle, c.brake) for _, c in commands} == {(msgs.ControlCommand.OFF, 0, 0)}


@pytest.mark.parametrize("to", [2, 7])
def test_15_the_car_follows_a_lead_that_pulls_away(make_drive, to):
    drive = make_drive(duration=20, actors=lead(6, 0, 10, to, to / 5))
    commands = drive.log(topics.CONTROL)
    summary = drive.run()
    waited = [now for now, command in commands if now > 10 and command.accel <= 0 and now < 12]
    assert max(waited, default=10) - 10 <= 0.5
    assert summary["min_gap"] >= 2.0
    assert summary["final_speed"] == pytest.approx(to, abs=1.0)


@pytest.mark.parametrize("number", [2, 5, 11])
def test_forced_deceleration_ends_at_rest(make_drive, number):
    speed, _, keys, _ = CASES[number]
    summary = make_drive(duration=25, ego={"speed": speed, "set_speed": 0}, **keys).run()
    assert summary["final_speed"] == 0.0
    assert summary["min_gap"] >= 2.0
