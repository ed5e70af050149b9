import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_planning.kinematic_limits import needed_decel


@pytest.mark.parametrize(
    ("profile", "time", "gap"),
    [
        *(("novice", 3.4, 7), ("cautious", 2.8, 5.5), ("balanced", 2.3, 4)),
        *(("assertive", 1.9, 3.2), ("racer", 1.3, 2)),
    ],
)
def test_each_profile_follows_at_its_own_gap(make_drive, profile, time, gap):
    ego = {"speed": 15, "set_speed": 25, "profile": profile}
    drive = make_drive(duration=35, ego=ego, actors=[{"gap": 45, "speed": 15}])
    drive.run()
    (lead,) = drive.simulator.traffic.within()
    assert lead.station - drive.simulator.car.body.station - 4.6 == pytest.approx(
        gap + 15 * time, abs=1
    )


@pytest.mark.parametrize(
    ("vehicle", "grade"), [("sedan", 6), ("sports", -8), ("bus", 2), ("k7", -3)]
)
def test_the_set_speed_is_held_on_a_hill(make_drive, vehicle, grade):
    road = {"segments": [{"length": 2000, "grade_deg": grade}]}
    summary = make_drive(
        duration=25, road=road, ego={"vehicle": vehicle, "speed": 12, "set_speed": 18}
    ).run()
    assert summary["final_speed"] == pytest.approx(18, abs=0.2)
    assert summary["disengagements"] == 0


def test_the_car_stops_and_goes_again_on_a_hill_without_rolling_back(make_drive):
    actions = [{"at": 1, "speed": 0, "accel": 2}, {"at": 18, "speed": 8, "accel": 1.5}]
    road = {"segments": [{"length": 900, "grade_deg": 7}]}
    drive = make_drive(
        duration=32,
        road=road,
        ego={"speed": 10},
        actors=[{"gap": 30, "speed": 10, "actions": actions}],
    )
    truth = drive.log(topics.GROUND_TRUTH)
    summary = drive.run()
    speeds = {round(now, 2): odometry.twist.twist.linear.x for now, odometry in truth}
    assert speeds[17.0] == 0.0
    assert min(speeds.values()) > -0.1
    assert summary["final_speed"] == pytest.approx(8, abs=0.7)


@pytest.mark.parametrize("radius", [30, -80, 250])
def test_the_car_has_slowed_before_a_bend_begins(make_drive, radius):
    segments = [
        {"length": 250},
        {"length": min(abs(radius) * 2, 150), "radius": radius, "transition": 20},
    ]
    summary = make_drive(road={"segments": segments}, ego={"speed": 27.8, "set_speed": 27.8}).run()
    assert summary["lateral_accel_max"] <= 3.0
    assert summary["decel_max"] <= 3.5
    assert summary["lane_departures"] == summary["disengagements"] == 0


@pytest.mark.parametrize("weather", ["clear", "rain"])
def test_a_bend_that_is_seen_late_gets_all_the_braking_that_it_needs(make_drive, weather):
    # From 26 m/s to the 11 at which 2.8 m/s^2 holds this bend, with 50 m left, takes 5.5 m/s^2.
    road = {"lane_width": 3.2, "segments": [{"length": 62}, {"length": 90, "radius": 42}]}
    ego = {"speed": 26, "set_speed": 26}
    summary = make_drive(duration=6, road=road, ego=ego, weather=weather).run()
    assert summary["lateral_accel_max"] <= 2.8
    assert summary["lane_departures"] == summary["disengagements"] == 0


def test_raising_one_limit_raises_it_for_every_node(make_drive):
    road = {"segments": [{"length": 100}, {"length": 400, "radius": 120, "transition": 80}]}
    settings = ["planner.max_lateral_accel=7", "planner.max_accel=3"]
    drive = make_drive(road=road, ego={"speed": 20, "set_speed": 30}, settings=settings)
    summary = drive.run()
    assert summary["lateral_accel_max"] == pytest.approx(0.75 * 7, abs=0.4)
    assert summary["lane_departures"] == summary["disengagements"] == 0


def test_a_hard_braking_lead_brings_a_warning_and_braking_beyond_comfort(make_drive):
    actor = {"gap": 12, "speed": 13.9, "actions": [{"at": 0.5, "speed": 0, "accel": 6}]}
    drive = make_drive(duration=6, ego={"speed": 13.9, "set_speed": 13.9}, actors=[actor])
    summary = drive.run()
    assert summary["decel_max"] > 3.5
    assert summary["min_gap"] >= 2.0
    assert drive.alerts["emergency_braking"] < 1.5


def test_the_warning_sounds_for_a_driver_too(make_drive):
    drive = make_drive(
        duration=3, ego={"speed": 20}, actors=[{"gap": 90}], events=[{"at": 0, "cancel": True}]
    )
    commands = drive.log(topics.CONTROL)
    drive.run()
    warned = drive.alerts["collision_warning"]
    assert not any(command.emergency_brake for now, command in commands if now < warned + 1.0)


def test_euro_ncaps_hardest_case_needs_what_the_textbook_says():
    lead = msgs.Lead(gap=12, speed=50 / 3.6, accel=-6)
    needed = [needed_decel(50 / 3.6, lead, delay, margin=0) for delay in (0, 0.3, 0.5)]
    assert needed == pytest.approx([3.44, 4.0, 4.6], abs=0.05)


@given(st.floats(1, 40), st.floats(5, 150), st.floats(0, 40), st.sampled_from([0, -1, -3, -8]))
def test_the_needed_braking_is_enough_and_no_more(speed, gap, lead_speed, lead_accel):
    def closest(decel):
        def travel(v, a, t):
            t = min(t, v / a) if a else t
            return v * t - a * t * t / 2

        end = min(speed / decel, 1e4) if decel else 100
        times = [end * i / 2000 for i in range(2001)]
        return min(
            gap + travel(lead_speed, -lead_accel, t) - travel(speed, decel, t) for t in times
        )

    needed = needed_decel(speed, msgs.Lead(gap=gap, speed=lead_speed, accel=lead_accel), 0.0, 2.0)
    assert closest(needed) >= 1.99
    assert needed < 0.1 or closest(needed) < 2.05


@pytest.mark.parametrize("weather", ["clear", "rain"])
def test_emergency_braking_in_a_bend_keeps_the_car_in_its_lane(make_drive, weather):
    road = {"segments": [{"length": 900, "radius": 400, "transition": 90}]}
    actions = [{"at": 5, "lane": 0, "over": 2}, {"at": 6.5, "speed": 5, "accel": 8}]
    actor = {"lane": 1, "gap": 40, "speed": 24, "actions": actions}
    ego = {"speed": 28, "set_speed": 28}
    summary = make_drive(duration=12, road=road, weather=weather, ego=ego, actors=[actor]).run()
    assert summary["decel_max"] > 6
    assert summary["lane_departures"] == 0


def test_a_car_steered_by_torque_slows_for_a_bend_that_its_rack_cannot_hold(make_drive):
    road = {"segments": [{"length": 100}, {"length": 90, "radius": 60, "transition": 30}]}
    summary = make_drive(road=road, ego={"vehicle": "k7", "speed": 14, "set_speed": 14}).run()
    assert summary["lane_departures"] == summary["disengagements"] == 0


def test_a_driver_who_lifts_off_in_a_fast_bend_does_not_end_the_drive(make_drive):
    road = {"segments": [{"length": 30}, {"length": 900, "radius": 300, "transition": 80}]}
    events = [{"at": 4, "accelerate": 0.85}, {"at": 8.6, "accelerate": False}]
    ego = {"speed": 25, "set_speed": 25}
    summary = make_drive(duration=12, road=road, ego=ego, events=events).run()
    assert summary["lane_departures"] == summary["disengagements"] == 0


@pytest.mark.parametrize(("radius", "speed"), [(600, 35), (-450, 30)])
def test_a_sweeping_bend_with_no_transition_gets_no_hard_braking(make_drive, radius, speed):
    road = {"segments": [{"length": 120}, {"length": 600, "radius": radius}]}
    summary = make_drive(duration=7, road=road, ego={"speed": speed, "set_speed": speed}).run()
    assert summary["decel_max"] < 2.0
