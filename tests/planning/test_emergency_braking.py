"""Stopping for what is in the way, when the sensors misread it or lose it."""

import dataclasses

import pytest

from beampilot_core import msgs, topics

CAMERA_ONLY = {"speed": 24, "set_speed": 24, "sensors": ["truth"]}
NO_CORNER_RADAR = [{"at": 0, "stall": "bsm"}]


def toward_a_stopped_car(make_drive, change, gap=65):
    """The ideal model's lead loses its speed, as ours has none, and then goes through `change`."""
    drive = make_drive(duration=20, ego=CAMERA_ONLY, actors=[{"gap": gap}], events=NO_CORNER_RADAR)

    def misread(model):
        leads = [dataclasses.replace(lead, speed_std=1e3, x_std=1.5) for lead in model.leads]
        return dataclasses.replace(model, leads=[new for lead in leads if (new := change(lead))])

    drive.lead_only().intercept(topics.MODEL, misread)
    return drive


@pytest.mark.parametrize("scale", [0.75, 1.1, 1.25])
def test_the_brakes_stay_on_when_every_distance_is_misread(make_drive, scale):
    drive = toward_a_stopped_car(
        make_drive, lambda lead: dataclasses.replace(lead, x=scale * lead.x)
    )
    commands, motions = drive.log(topics.CONTROL), drive.log(topics.MOTION)
    summary = drive.run()
    assert summary["collisions"] == 0 and summary["min_gap"] > 1.5
    slow = next(now for now, motion in motions if now > 1 and motion.speed < 8)
    assert max(command.accel for now, command in commands if 1 < now < slow) < -1.5


@pytest.mark.parametrize("lost_within", [45, 30, 12, 7])
def test_emergency_braking_stops_the_car_for_good_when_its_target_is_lost(make_drive, lost_within):
    drive = toward_a_stopped_car(make_drive, lambda lead: lead if lead.x > lost_within else None)
    summary = drive.run()
    assert "emergency_braking" in drive.alerts
    assert summary["collisions"] == 0 and summary["final_speed"] < 0.1


def test_emergency_braking_ends_when_its_target_is_seen_to_leave(make_drive):
    actions = [{"at": 0.2, "lane": 1, "over": 1.5}]
    ego = CAMERA_ONLY | {"sensors": ["truth", "radar"]}
    drive = make_drive(duration=6, ego=ego, actors=[{"gap": 45, "speed": 5, "actions": actions}])
    truth = drive.log(topics.GROUND_TRUTH)
    assert drive.run()["collisions"] == 0
    assert "emergency_braking" in drive.alerts
    assert min(odometry.twist.twist.linear.x for _, odometry in truth) > 12


@pytest.mark.parametrize(("probability", "firm"), [(0.85, False), (0.999, True)])
def test_a_far_lead_that_the_camera_doubts_gets_only_gentle_braking(make_drive, probability, firm):
    drive = make_drive(duration=2.5, ego=CAMERA_ONLY, events=NO_CORNER_RADAR)

    def imagine(model):
        x = 98 - drive.simulator.car.body.station + start
        lead = msgs.ModelLead(probability, x, 0.0, 0.0, 1.5, 1e3, 1e3)
        return dataclasses.replace(model, leads=[lead] * (x > 70))

    start = drive.simulator.car.body.station
    drive.intercept(topics.MODEL, imagine)
    braking = drive.run()["decel_max"]
    assert braking > 1.0 and (braking > 2.0) == firm


@pytest.mark.parametrize(("first_seen", "last_seen", "firm"), [(88, 65, False), (105, 0, True)])
def test_a_fairly_sure_call_is_believed_only_if_it_lasts(make_drive, first_seen, last_seen, firm):
    ego = CAMERA_ONLY | {"speed": 26.5, "set_speed": 26.5}
    drive = make_drive(duration=10, ego=ego, events=NO_CORNER_RADAR)
    body = drive.simulator.car.body
    place = body.station + 110

    def imagine(model):
        lead = msgs.ModelLead(0.9, place - body.station, 0.0, 0.0, 4.0, 1e3, 1e3)
        return dataclasses.replace(model, leads=[lead] * (last_seen < lead.x < first_seen))

    drive.intercept(topics.MODEL, imagine)
    assert (drive.run()["decel_max"] > 2.0) == firm
    assert not firm or (body.speed < 1 and place - body.station > body.length / 2)


@pytest.mark.parametrize("offset", [-1.1, 0.0, 1.1])
def test_a_post_is_stopped_for_wherever_the_car_would_touch_it(make_drive, offset):
    post = {"gap": 70, "width": 0.4, "height": 1.0, "offset": offset}
    summary = make_drive(duration=12, ego={"speed": 15, "set_speed": 15}, obstacles=[post]).run()
    assert summary["collisions"] == 0 and summary["final_speed"] < 0.1


@pytest.mark.parametrize("side", [0, 2])
def test_the_car_moves_over_and_drops_back_for_one_that_drifts_in_beside_it(make_drive, side):
    other = {"lane": side, "gap": -3, "speed": 20, "actions": [{"at": 1, "lane": 1, "over": 5}]}
    ego = {"lane": 1, "speed": 20, "set_speed": 20}
    drive = make_drive(duration=7, road={"lanes": 3}, ego=ego, actors=[other])
    worlds = drive.log(topics.SIM_WORLD)
    summary = drive.run()
    assert (summary["collisions"], summary["lane_departures"]) == (0, 0)
    assert max((world.offsets[0] - 3.6) * (1 - side) for _, world in worlds) > 0.3


@pytest.mark.parametrize("dies_at", [6, 16])
def test_a_barrier_is_not_forgotten_when_the_only_sensor_that_saw_it_dies(make_drive, dies_at):
    drive = make_drive(
        duration=32,
        ego={"speed": 14, "set_speed": 14},
        obstacles=[{"gap": 80, "width": 3, "height": 1.5}],
        events=[{"at": dies_at, "stall": "radar"}],
    )
    summary = drive.lead_only().run()
    assert (summary["collisions"], summary["final_speed"]) == (0, 0)


@pytest.mark.parametrize("radius", [0, -300])
def test_emergency_braking_can_begin_after_the_navigator_has_died(make_drive, radius):
    bend = {"radius": radius, "transition": 40} if radius else {}
    summary = make_drive(
        duration=10,
        road={"lanes": 1, "segments": [{"length": 60}, {"length": 1200, **bend}]},
        ego={"speed": 20, "set_speed": 20},
        actors=[{"gap": 32, "speed": 20, "actions": [{"at": 3.5, "speed": 0, "accel": 9}]}],
        trip={"distance": 900},
        events=[{"at": 3.4, "stall": "navigator"}],
    ).run()
    assert (summary["collisions"], summary["disengagements"]) == (0, 1)
    assert summary["lateral_error_max"] < 0.3


def test_empty_radar_slots_and_vague_camera_leads_are_no_reason_to_brake(make_drive):
    drive = make_drive(duration=2, ego={"speed": 20, "set_speed": 20})
    slots, guess = [msgs.RadarTrack(n) for n in range(4)], msgs.ModelLead(0.9, 13, 0, 0, 13, 1, 1e3)
    drive.intercept(topics.RADAR, lambda scan: dataclasses.replace(scan, tracks=slots))
    drive.intercept(topics.MODEL, lambda model: dataclasses.replace(model, leads=[guess]))
    assert drive.run()["decel_max"] < 0.5


def blend_into_one_lead(drive):
    """As the model does: no speed, and a reading that slides from one vehicle to the next."""
    last = []

    def blend(model):
        for lead in model.leads:
            x, y = last or (lead.x, lead.y)
            last[:] = x + 0.4 * (lead.x - x), y + 0.4 * (lead.y - y)
        leads = [msgs.ModelLead(0.999, *last, 0.0, 4.0, 1e3, 1e3) for _ in model.leads]
        return dataclasses.replace(model, leads=leads)

    drive.lead_only().intercept(topics.MODEL, blend)


@pytest.mark.parametrize("uncovers", [True, False])
def test_a_lead_that_swerves_away_is_met_with_gentle_braking_until_the_road_shows(
    make_drive, uncovers
):
    lead = {"gap": 66, "speed": 28, "actions": [{"at": 4, "lane": 1, "over": 1.6}]}
    drive = make_drive(
        duration=14,
        weather="rain",
        ego=CAMERA_ONLY | {"speed": 28, "set_speed": 28},
        actors=[lead, *[{"gap": 66 + 4 * 28 + 37}] * uncovers],
        events=NO_CORNER_RADAR,
    )
    blend_into_one_lead(drive)
    commands = drive.log(topics.CONTROL)
    summary = drive.run()
    assert min(command.accel for now, command in commands if now < 4.9) < -1.0
    assert summary["collisions"] == 0
    assert uncovers or (summary["decel_max"] < 2.0 and summary["final_speed"] > 27)


@pytest.mark.parametrize(("speed", "within"), [(3.3, 2.0), (8.0, 7.0)])
@pytest.mark.parametrize("trip", [None, {"distance": 300}])
def test_it_brakes_down_to_rest_for_a_person_who_steps_out(make_drive, trip, speed, within):
    person = {"kind": "pedestrian", "offset": -1.9, "heading_deg": 90, "speed": 1.4}
    actors = [person | {"gap": within + 1.5 * speed, "start_within": within}]
    road = {"lanes": 1, "oncoming_lanes": 1, "lane_width": 3.5, "speed_limit": speed}
    ego = {"speed": speed, "sensors": ["truth", "radar"]}
    summary = make_drive(duration=4.5, road=road, ego=ego, actors=actors, trip=trip).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 1)


def test_the_car_is_at_rest_before_one_that_drifts_across_the_road_reaches_it(make_drive):
    road = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 13.5}
    ego = {"speed": 13.5, "sensors": ["truth", "radar"]}
    actors = [{"gap": 73.6, "offset": 5.0, "heading_deg": 188.6, "speed": 7.9}]
    summary = make_drive(duration=5.5, road=road, ego=ego, actors=actors).run()
    assert summary["final_speed"] < 0.1


def test_an_oncoming_car_that_only_passes_closely_is_no_emergency(make_drive):
    summary = make_drive(
        duration=6,
        road={"lanes": 1, "oncoming_lanes": 1, "lane_width": 3.0},
        ego={"speed": 12, "set_speed": 12, "sensors": ["truth", "radar"]},
        actors=[{"lane": 1, "gap": 90, "offset": -1.0, "speed": 12}],
        obstacles=[{"gap": 25, "offset": -1.65, "length": 50, "width": 0.4}],
    ).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)


@pytest.mark.parametrize("driven_by", ["robot", "stack"])
def test_a_crossing_car_that_only_dabs_its_brakes_is_not_trusted_to_stop(make_drive, driven_by):
    ego = {"speed": 12, "set_speed": 12, "driven_by": driven_by, "sensors": ["truth", "radar"]}
    car = {"gap": 31, "offset": 30, "heading_deg": -90, "speed": 13}
    actors = [car | {"actions": [{"at": 0.6, "speed": 8, "accel": 9}]}]
    road = {"lanes": 1, "oncoming_lanes": 1}
    assert make_drive(duration=4.5, road=road, ego=ego, actors=actors).run()["min_clearance"] > 1


@pytest.mark.parametrize("side", [1, -1])
def test_a_neighbour_that_creeps_toward_the_line_is_no_emergency(make_drive, side):
    ego = {"lane": 1, "speed": 17, "set_speed": 17, "sensors": ["truth", "radar"]}
    car = {"lane": 1 + side, "gap": -4, "speed": 17, "heading_deg": -0.85 * side}
    road = {"lanes": 3, "lane_width": 3.5}
    summary = make_drive(duration=4.5, road=road, ego=ego, actors=[car]).run()
    assert summary["emergency_brakings"] == 0 and summary["decel_max"] < 2.0
    assert summary["min_clearance"] > 0.5
