"""Lights, signs and the right of way, among SUMO's drivers."""

import pytest

from beampilot_core import msgs, topics
from beampilot_core.msgs import TrafficSignal
from beampilot_core.msgs import TripStatus as Trip

LANE = 1.6  # m from the middle of a road to its first lane's centre
LINE, NOSE = 7.2, 4.7 / 2  # m from the middle of the crossroads to a stop line; half the car
EAST, NORTH = {"from": [-90, -LANE], "to": [40, -LANE]}, {"from": [LANE, -70], "to": [LANE, 35]}
LEFT_TURN = {"from": [-70, -LANE], "to": [LANE, 35]}


def add_car(drive, street, before_line, to, kind=None):
    town = drive.simulator.world.town
    lane = town.map.network.streets[street].lanes[0]
    town.cars.add(lane, lane.line.length - before_line, [street, to], kind)


def show(drive, action):
    """Make every light show what `action` returns, to the stack."""

    def change(seen):
        signals = [
            TrafficSignal(s.from_node, s.to_node, s.x, s.y, s.z, action()) for s in seen.signals
        ]
        return msgs.TrafficSignals(seen.header, signals)

    drive.intercept(topics.SIGNALS, change)


@pytest.mark.parametrize(("room", "stops"), [(45, True), (15, False)])
def test_at_yellow_it_stops_only_if_it_comfortably_can(make_trip, crossroads, room, stops):
    drive = make_trip(EAST, map=crossroads("traffic_light"), duration=15)
    show(drive, lambda: TrafficSignal.YELLOW * (drive.car.x + NOSE > -LINE - room))
    summary = drive.run()
    assert (-LINE - 2 < drive.car.x + NOSE < -LINE) == stops
    assert summary["decel_max"] < 3.2


def test_red_is_obeyed_unless_switched_off_and_a_cancel_there_parks(make_trip, crossroads):
    lights = crossroads("traffic_light")
    drive = make_trip(EAST, map=lights)
    show(drive, lambda: TrafficSignal.RED)
    summary = drive.run_with({16: lambda: drive.call(topics.CANCEL_TRIP, msgs.TriggerRequest())})
    assert drive.states[-3:] == [Trip.WAITING_FOR_SIGNAL, Trip.STOPPING, Trip.OFF]
    assert summary["parked"]
    assert drive.car.x + NOSE < -LINE
    drive = make_trip(EAST, map=lights, settings=["navigator.obey_signals=false"])
    show(drive, lambda: TrafficSignal.RED)
    assert drive.run()["arrived"]


def test_it_waits_at_red_in_one_lane_and_changes_lane_on_green(make_trip, crossroads):
    trip = {"from": [-90, -3 * LANE], "to": [65, -LANE]}  # the change spans the stop line
    drive, waits = make_trip(trip, map=crossroads("traffic_light", lanes=2)), []
    show(drive, lambda: TrafficSignal.RED if drive.now < 20 else TrafficSignal.GO)
    summary = drive.run_with({19: lambda: waits.append(drive.car.y)})
    assert min(abs(waits[0] + lane) for lane in (LANE, 3 * LANE)) < 0.65  # else a tyre is over
    assert summary["arrived"]


def test_the_next_trip_runs_after_a_cancel_at_a_red_light(make_trip, crossroads):
    drive = make_trip(EAST | {"keep_going": True}, map=crossroads("traffic_light"), duration=36)
    show(drive, lambda: TrafficSignal.RED if drive.now < 20 else TrafficSignal.GO)
    summary = drive.run_with(
        {
            16: lambda: drive.call(topics.CANCEL_TRIP, msgs.TriggerRequest()),
            18: lambda: drive.call(topics.START_TRIP, msgs.StartTripRequest()),
        }
    )
    assert drive.said("cancelled")
    assert (drive.trip.trip, drive.trip.outcome, summary["parked"]) == (2, Trip.ARRIVED, True)


def test_a_queue_at_a_red_light_is_not_an_obstruction(make_trip, crossroads):
    drive = make_trip(
        EAST, map=crossroads("traffic_light"), duration=55, settings=["navigator.stuck_delay=8"]
    )

    def queue():
        import libsumo

        libsumo.trafficlight.setRedYellowGreenState("middle", "r" * 16)
        for before_line in (15, 35):
            add_car(drive, "from_west", before_line, "to_east")

    drive.run_with({0.05: queue})
    assert drive.said("stands in the way")
    assert Trip.RECOVERING not in drive.states


def test_it_comes_to_rest_at_a_stop_sign(make_trip, crossroads):
    drive = make_trip(NORTH, map=crossroads("priority_stop"))
    summary = drive.run()
    assert (summary["arrived"], summary["stop_signs_run"], summary["driving_score"]) == (
        True,
        0,
        100,
    )
    assert drive.said("a stop sign")


@pytest.mark.parametrize(
    ("kind", "trip", "other", "waits"),
    [
        ("priority", NORTH, ("from_west", 85, "to_east"), True),
        ("priority", EAST, ("from_south", 95, "to_north"), False),
        ("priority", LEFT_TURN, ("from_east", 95, "to_west"), True),
        ("right_before_left", EAST, ("from_south", 95, "to_north"), True),
        ("right_before_left", EAST, ("from_north", 95, "to_south"), False),
    ],
    ids=["minor road", "major road", "across oncoming", "from the right", "from the left"],
)
def test_who_has_the_right_of_way_goes_first(make_trip, crossroads, kind, trip, other, waits):
    drive = make_trip(trip, map=crossroads(kind))
    summary = drive.run_with({0.05: lambda: add_car(drive, *other)})
    assert (summary["arrived"], summary["collisions"]) == (True, 0)
    assert drive.said("giving way") == waits


def test_a_junction_that_is_one_node_is_driven_as_the_game_would_give_it(
    make_trip, crossroads, road_graph
):
    drive = make_trip(LEFT_TURN, map=crossroads())
    graph = road_graph(([(-200, 0), (0, 0), (200, 0)], "-+"), ([(0, -200), (0, 0), (0, 200)], "-+"))
    drive.intercept(topics.ROADS, lambda _: graph)
    summary = drive.run_with({0.05: lambda: add_car(drive, "from_east", 95, "to_west")})
    assert (summary["parked"], summary["collisions"], summary["lane_departures"]) == (True, 0, 0)
    assert summary["arrival_error"] < 0.4
    assert drive.said("giving way")


@pytest.mark.parametrize("before_line", [80, 95, 110])
def test_a_lorry_that_turns_out_of_our_road_is_left_the_corner(make_trip, crossroads, before_line):
    right_turn = {"from": [-70, -LANE], "to": [-LANE, -40]}
    drive = make_trip(right_turn, map=crossroads("right_before_left"))
    lorry = {0.05: lambda: add_car(drive, "from_south", before_line, "to_west", "lorry")}
    summary = drive.run_with(lorry)
    assert (summary["arrived"], summary["emergency_brakings"]) == (True, 0)
    assert drive.said("room to turn")


@pytest.mark.parametrize("within", [1.6, 2.0, 3.0])
def test_a_person_at_the_corner_may_step_out_just_ahead(make_trip, crossroads, within):
    person = {"kind": "pedestrian", "gap": 84, "offset": -1.7, "heading_deg": 90, "speed": 0.8}
    drive = make_trip(EAST, map=crossroads(), actors=[person | {"start_within": within}])
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)


@pytest.mark.parametrize(
    ("speed", "runner"),
    [
        (11, {"kind": "lorry", "gap": 39.8, "offset": 28.7, "speed": 5.6}),
        (12, {"gap": 40.15, "offset": 32.4, "speed": 8}),
    ],
)
def test_one_that_fails_to_give_way_is_braked_for(make_trip, crossroads, speed, runner):
    trip, ego = {"from": [-45, -LANE], "to": [60, -LANE]}, {"speed": speed, "set_speed": speed}
    actors, ego = [runner | {"heading_deg": -90}], ego | {"sensors": ["truth"]}
    summary = make_trip(trip, map=crossroads(), ego=ego, actors=actors, duration=6).run()
    assert summary["collisions"] == 0 and summary["decel_max"] > 4
