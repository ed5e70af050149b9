"""How trips start, pause and end, in the simulator."""

import collections
import copy
import json
import math

import pytest

from beampilot_core import frames, msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.msgs import TripStatus as Trip
from beampilot_core.stamps import header

TOWN = {"speed_limit": 12}
QUICK = ("navigator.stuck_delay=8", "navigator.stop_time=1")
ASK = msgs.TriggerRequest()


def start(drive, *stops):
    return drive.call(topics.START_TRIP, msgs.StartTripRequest([msgs.Point(*s) for s in stops]))


def run_until(drive, condition, limit=90):
    deadline = drive.now + limit
    while not condition():
        assert drive.now < deadline, drive.reasons
        drive.step()


def is_parked(drive):
    gearbox = drive.simulator.car.gearbox
    return drive.car.speed == 0 and gearbox.gear == gearbox.PARK and gearbox.parking_brake


@pytest.mark.parametrize("vehicle", ["sedan", "bus"])
def test_a_trip_arrives_and_parks_before_it_lets_go(make_trip, vehicle):
    road = TOWN | {"segments": [{"length": 30}, {"length": 200, "radius": 40, "transition": 15}]}
    drive = make_trip({"distance": 90}, road=road, ego={"vehicle": vehicle})
    released = []
    drive.watch(
        topics.STATUS, lambda s: s.state or drive.now < 1 or released.append(is_parked(drive))
    )
    summary = drive.run()
    assert (summary["arrived"], summary["parked"], summary["lane_departures"]) == (True, True, 0)
    assert summary["arrival_error"] < 0.2
    assert drive.states == [
        Trip.OFF,
        Trip.PLANNING,
        Trip.DRIVING,
        Trip.APPROACHING,
        Trip.STOPPING,
        Trip.OFF,
    ]
    assert released[0]


BLOCKED = {"actors": [{"gap": 9, "speed": 0}]}


@pytest.mark.parametrize(
    ("state", "keys"),
    [
        (Trip.PLANNING, {}),
        (Trip.DRIVING, {"ego": {"speed": 12}}),
        (Trip.WAITING_FOR_TRAFFIC, BLOCKED),
        (Trip.RECOVERING, {"obstacles": [{"gap": 0.6, "width": 2}]}),
        (Trip.APPROACHING, {"ego": {"speed": 10}}),
        (Trip.STOPPING, {"ego": {"speed": 10}}),
        (Trip.PAUSED, {"ego": {"speed": 10}}),
    ],
    ids=["planning", "driving", "traffic", "recovering", "approaching", "stopping", "paused"],
)
def test_cancelling_in_any_state_ends_parked_and_the_next_trip_runs(make_trip, state, keys):
    with make_trip(
        {"distance": 50, "keep_going": True}, road=TOWN, settings=QUICK, **keys
    ) as drive:
        if state == Trip.PAUSED:
            run_until(drive, lambda: drive.now > 1)
            assert drive.call(topics.PAUSE_TRIP, ASK).success
        run_until(
            drive,
            lambda: (
                drive.trip.state == state and (state != Trip.RECOVERING or drive.car.speed < -0.8)
            ),
        )
        assert drive.call(topics.CANCEL_TRIP, ASK).success
        run_until(drive, lambda: drive.trip.state == Trip.OFF)
        assert drive.trip.outcome == (Trip.ARRIVED if state == Trip.STOPPING else Trip.CANCELLED)
        assert is_parked(drive)
        goal = drive.car.x + 30
        assert start(drive, (goal, 0)).success
        run_until(drive, lambda: drive.trip.trip == 2 and drive.trip.state == Trip.OFF)
        assert (drive.trip.outcome, is_parked(drive)) == (Trip.ARRIVED, True)
        assert math.hypot(drive.car.x - goal, drive.car.y) < 0.4
        assert drive.simulator.report()["collisions"] == 0


def test_the_cancel_key_parks_and_a_second_press_hands_over_at_once(make_trip):
    once, twice = (
        make_trip(
            {"distance": 300},
            road=TOWN,
            ego={"speed": 12},
            events=[{"at": t, "cancel": True} for t in times],
        ).run()
        for times in ([1], [1, 1.5])
    )
    assert (once["parked"], once["trip_reason"]) == (True, "cancelled")
    assert twice["sim_time"] < 2
    assert twice["final_speed"] > 10


@pytest.mark.parametrize("event", [{"brake": True}, {"grab_wheel": 0.1}], ids=str)
def test_driver_input_ends_the_trip_at_once(make_trip, event):
    drive = make_trip({"distance": 300}, ego={"speed": 12}, events=[{"at": 1, **event}])
    assert drive.run()["sim_time"] < 1.2
    assert drive.trip.outcome == Trip.TAKEN_OVER
    assert "the driver is" in drive.trip.reason


def test_stops_and_a_pause_keep_the_trip(make_trip):
    drive = make_trip({"to": [70, 0], "stops": [[25, 3.6]]}, road=TOWN, settings=QUICK)
    speeds = []
    summary = drive.run_with(
        {
            14: lambda: drive.call(topics.PAUSE_TRIP, ASK),
            20: lambda: speeds.append(drive.car.speed) or drive.call(topics.RESUME_TRIP, ASK),
        }
    )
    assert summary["arrived"]  # which the simulator grants only after a rest at each stop
    assert speeds == [0]
    assert drive.said("at a stop")
    assert drive.said("paused")


def test_refuelling_is_a_detour_made_only_on_request(make_trip):
    def level_after(actions):
        drive = make_trip(
            {"distance": 90}, road=TOWN, fuel={"level": 0.2, "stations": [[45, -8]]}, settings=QUICK
        )
        log = drive.log(topics.FUEL)
        assert drive.run_with(dict.fromkeys(actions, lambda: drive.call(topics.REFUEL_TRIP, ASK)))[
            "arrived"
        ]
        return log[-1][1].level

    assert level_after([]) < 0.2
    assert level_after([1]) > 0.99


@pytest.mark.parametrize("moment", [1.0, 1.25])
def test_a_trips_markers_go_as_it_ends(make_trip, moment):
    events = [{"at": moment, "brake": True}]
    drive = make_trip({"distance": 300}, road=TOWN, ego={"speed": 8}, events=events)
    markers = drive.log(topics.MARKERS)
    with drive:
        run_until(drive, lambda: drive.trip.outcome == Trip.TAKEN_OVER)
    shown, last = (each.markers for _, each in markers[-2:])
    assert "route" in {marker.ns for marker in shown}
    assert [marker.action for marker in last] == [msgs.Marker.DELETEALL]


def test_refuelling_from_a_stop_does_not_come_back_to_that_stop(make_trip):
    trip, fuel = {"to": [70, 0], "stops": [[12, 0]]}, {"level": 0.2, "stations": [[45, -8]]}
    with make_trip(trip, road=TOWN, fuel=fuel, settings=QUICK) as drive:
        run_until(drive, lambda: drive.said("at a stop"))
        assert drive.call(topics.REFUEL_TRIP, ASK).success
        run_until(drive, lambda: drive.trip.state == Trip.OFF)
        assert (drive.trip.reason, drive.reasons.count("at a stop")) == ("arrived", 1)
        assert drive.simulator.tank.level > 0.99


def test_a_goal_from_rviz_replaces_the_trip_and_voids_its_route(make_trip):
    drive = make_trip({"distance": 300}, road=TOWN, ego={"speed": 8})
    held = []
    drive.intercept(topics.ROUTE, lambda route: held.append(route))
    goal = msgs.PoseStamped(header(0, frames.MAP), msgs.Pose(msgs.Point(70, 0)))
    summary = drive.run_with(
        {
            0.3: lambda: drive.publish(topics.GOAL, goal),
            0.5: lambda: drive.publish(topics.ROUTE, held[0]),
            0.8: lambda: drive.publish(topics.ROUTE, held[1]),
        }
    )
    assert (round(drive.car.x), summary["parked"], drive.trip.trip) == (70, True, 2)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ((100, 500), "more than 75 m from any road"),
        ((-60, 0), "no legal route"),
        ((math.inf, 0), "not finite"),
    ],
)
def test_a_goal_that_cannot_be_reached_fails_at_once_with_the_reason(make_trip, goal, words):
    with make_trip({"distance": 1, "keep_going": True}) as drive:
        run_until(drive, lambda: drive.trip.outcome and drive.trip.state == Trip.OFF)
        start(drive, goal)
        run_until(drive, lambda: drive.trip.trip == 2 and drive.trip.state == Trip.OFF, limit=1)
        assert drive.trip.outcome == Trip.FAILED
        assert words in drive.trip.reason
        assert is_parked(drive)


def test_a_car_that_is_moved_off_its_route_plans_again(make_trip):
    drive = make_trip({"distance": 80}, road=TOWN | {"lanes": 3}, ego={"speed": 6})
    requests = drive.log(topics.ROUTE_REQUEST)
    summary = drive.run_with({1: lambda: setattr(drive.simulator.car.chassis, "y", 7.2)})
    assert len(requests) == 2
    assert summary["arrival_error"] < 0.4


@pytest.mark.parametrize("node", ["navigator", "planner"])
def test_the_car_stops_in_its_lane_when_a_node_dies(make_trip, node):
    road = TOWN | {"segments": [{"length": 20}, {"length": 300, "radius": 80, "transition": 20}]}
    drive = make_trip(
        {"distance": 250},
        road=road,
        ego={"speed": 12},
        duration=10,
        events=[{"at": 3, "stall": node}],
    )
    summary = drive.run()
    assert (summary["final_speed"], summary["lane_departures"]) == (0, 0)
    assert drive.alerts[f"{node}_stale"] < 3.5


def test_the_journal_has_snapshots_events_and_a_summary_as_the_trip_goes(make_trip, tmp_path):
    drive = make_trip({"distance": 40}, settings=[f"journal.folder={tmp_path / 'trips'}"])

    def read():
        (file,) = (tmp_path / "trips").iterdir()
        return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]

    midway = []
    summary = drive.run_with({3.5: lambda: midway.extend(read())})
    records = read()
    assert [round(r["elapsed"]) for r in midway if r["event"] == "snapshot"] == [0, 1, 2, 3]
    assert [r["sequence"] for r in records] == list(range(1, len(records) + 1))
    assert [r["gear"] for r in records if r["event"] == "gear_changed"] == ["drive", "park"]
    last = records[-1]
    assert (last["event"], last["outcome"], last["gear_changes"]) == ("summary", "arrived", 1)
    assert last["distance"] == pytest.approx(summary["distance"], abs=0.5)


def test_a_restarted_journal_does_not_write_an_ended_trip_again(make_trip, tmp_path):
    folder = tmp_path / "trips"
    trip = {"distance": 1, "keep_going": True}
    with make_trip(trip, settings=[f"journal.folder={folder}"]) as drive:
        run_until(drive, lambda: drive.trip.outcome and drive.trip.state == Trip.OFF)
        drive.freeze("journal")
        drive.restart("journal")
        for _ in range(100):
            drive.step()
    assert len(list(folder.iterdir())) == 1


def test_a_journal_folder_that_cannot_be_made_stops_the_start(make_trip, tmp_path):
    (tmp_path / "file").touch()
    drive = make_trip({"distance": 40}, settings=[f"journal.folder={tmp_path / 'file/trips'}"])
    with pytest.raises(InputError, match=r"cannot write journals to .*: Not a directory"):
        drive.run()


@pytest.mark.parametrize(("gained", "given_up"), [(100.0, False), (0.0, True)])
def test_a_trip_fails_by_leaving_its_route_only_if_it_gets_no_nearer(make_trip, gained, given_up):
    """The car's pose is reported 6 m aside for a moment, as after a shove, seven times."""
    with make_trip({"distance": 900}, ego={"speed": 12}) as drive:
        aside = []

        def shoved(pose):
            pose = copy.deepcopy(pose)
            pose.pose.pose.position.y += aside.pop() if aside else 0.0
            return pose

        drive.intercept(topics.POSE, shoved)
        for _ in range(7):
            x = drive.car.x + gained
            run_until(drive, lambda x=x: drive.car.x >= x)
            run_until(drive, lambda: drive.trip.state == Trip.DRIVING or drive.said("left its"))
            aside.append(6.0)
            for _ in range(20):
                drive.step()
        assert drive.said("the car left its route 5 times") == given_up


def test_a_trip_does_not_inherit_the_speed_at_which_assist_was_engaged(make_trip):
    with make_trip({"distance": 1, "keep_going": True}, road=TOWN) as drive:
        run_until(drive, lambda: drive.trip.outcome and drive.trip.state == Trip.OFF)
        run_until(drive, lambda: drive.call(topics.ENGAGE, ASK).success, limit=1)
        start(drive, (200, 0))
        run_until(drive, lambda: drive.car.speed > 8, limit=6)


def test_a_trip_ends_at_rest_when_other_vehicles_are_no_longer_reported(make_trip):
    drive = make_trip({"distance": 300}, road=TOWN, ego={"speed": 12})
    drive.intercept(topics.NEARBY, lambda nearby: nearby if drive.now < 2 else None)
    assert drive.run()["final_speed"] == 0
    assert (drive.trip.outcome, drive.now < 9) == (Trip.FAILED, True)


def test_the_next_trip_runs_though_the_supervisors_word_comes_late(make_trip):
    with make_trip({"distance": 1, "keep_going": True}) as drive:
        in_transit = collections.deque()
        drive.intercept(
            topics.STATUS,
            lambda m: (
                in_transit.append(m) or (in_transit.popleft() if len(in_transit) > 3 else None)
            ),
        )
        run_until(drive, lambda: drive.trip.outcome and drive.trip.state == Trip.OFF)
        start(drive, (15, 0))
        run_until(drive, lambda: drive.trip.trip == 2 and drive.trip.state == Trip.OFF)
        assert drive.trip.outcome == Trip.ARRIVED
