"""The whole stack, driving through the mod."""

import dataclasses
import json
import socket
import subprocess
import sys

import pytest

from beampilot_core import cdr, msgs, topics
from beampilot_core.msgs import DriveStatus
from beampilot_simulator.vehicles import VEHICLES

pytest.importorskip("lupa")

BEND = {"segments": [{"length": 20}, {"length": 900, "radius": 250, "transition": 40}]}
ROUGH = ["simulator.packet_loss=0.05", "simulator.capture_delay=0.06"]


@pytest.fixture
def drive_in_game(make_drive):
    def make(duration, speed=20, vehicle="sedan", settings=ROUGH, **keys):
        ego = {"speed": speed, "set_speed": speed, "vehicle": vehicle}
        return make_drive(via="beamng", duration=duration, ego=ego, settings=settings, **keys)

    return make


def changes(statuses):
    """Return when the state changed, and to what."""
    pairs = zip(statuses[1:], statuses, strict=False)
    return [(time, new.state) for (time, new), (_, old) in pairs if new.state != old.state]


def test_it_changes_lane_and_stops_behind_a_car_despite_loss_and_delay(drive_in_game):
    drive = drive_in_game(
        22,
        speed=15,
        road=BEND,
        actors=[{"lane": 1, "gap": 170, "speed": 0}],
        events=[{"at": 1, "blinker": "left"}],
        expect={"collisions": 0, "lane_departures": 0, "disengagements": 0, "final_lane": 1},
    )
    summary = drive.run()
    assert summary["failures"] == []
    assert (summary["final_speed"], drive.simulator.driver.blinker.side) == (0, 0)
    assert 2 < summary["min_gap"] < 8


def test_one_seed_gives_one_result_and_drives_can_run_side_by_side(drive_in_game):
    first, second = drives = [drive_in_game(1.5, road=BEND, traffic=4) for _ in range(2)]
    logs = [drive.log(topics.CONTROL) for drive in drives]
    with first, second:
        while not first.simulator.finished:
            first.step()
            second.step()
    ours, theirs = ([cdr.encode(command) for _, command in log] for log in logs)
    assert ours == theirs
    assert first.status.state == DriveStatus.ENGAGED


def test_the_pictures_are_as_late_as_the_setting_says(drive_in_game):
    drive = drive_in_game(0.6)
    worlds = drive.log(topics.SIM_WORLD)
    drive.run()
    world = worlds[-1][1]
    claimed = world.header.stamp.sec + world.header.stamp.nanosec / 1e9
    assert claimed - world.vehicles[0].x / 20 == pytest.approx(0.06, abs=0.004)


@pytest.mark.parametrize(
    ("node", "vehicle"), [("udp_bridge", "sedan"), ("controller", "sedan"), ("udp_bridge", "bus")]
)
def test_the_mod_stops_the_car_in_its_lane_when_a_node_dies(drive_in_game, node, vehicle):
    drive = drive_in_game(13, vehicle=vehicle, road=BEND, events=[{"at": 6, "stall": node}])
    simulated_failsafe = []
    summary = drive.run(lambda: simulated_failsafe.append(drive.simulator.car.failsafe))
    assert (summary["lane_departures"], summary["final_speed"]) == (0, 0)
    assert 3.2 < summary["decel_max"] < 4.0
    assert not any(simulated_failsafe)
    assert drive.simulator.game.player.held == []
    assert drive.status.state == DriveStatus.STOPPING


def switch_vehicle(bench):
    spec = dataclasses.replace(VEHICLES["sedan"], max_wheel_angle=0.5, length=4.5)
    bench.change_vehicle(dataclasses.replace(bench.build, model="coupe", spec=spec))


@pytest.mark.parametrize(
    ("upset", "reason"),
    [
        (switch_vehicle, "the player changed vehicle"),
        (lambda bench: bench.game.player.game.reset(), "the vehicle was reset"),
        (lambda bench: bench.game.reload_vehicle(), "the vehicle was reset"),
        (lambda bench: bench.game.reload_lua(), "the game's Lua was reloaded"),
    ],
    ids=["switch", "reset", "vehicle reload", "lua reload"],
)
def test_it_lets_go_and_can_drive_again_within_2_s(drive_in_game, upset, reason):
    drive = drive_in_game(5)
    bench, seen = drive.simulator, {}
    statuses, infos = drive.log(topics.STATUS), drive.log(topics.VEHICLE_INFO)

    def look():
        game = bench.game
        seen.update(held=[car.held for car in game.vehicles], reason=drive.status.alerts[0].text)
        seen.update(view=(game.engine.game.camera, game.engine.game.interface))
        seen.update(ports=[len(car.ports) for car in game.vehicles])
        game.key("i")

    summary = drive.run_with({1: lambda: upset(bench), 1.8: look})
    assert (seen["reason"], seen["view"]) == (reason, ("orbit", True))
    assert not any(seen["held"])
    _, (released, off), (engaged, on) = changes(statuses)
    assert (off, on) == (DriveStatus.OFF, DriveStatus.ENGAGED)
    assert released < 1.2 < engaged < 3
    *abandoned, player = bench.game.vehicles
    assert player.held == ["brake", "steering", "throttle"]
    assert seen["ports"] == [1] * len(abandoned) + [2]  # one is the game's, which only sends
    assert infos[-1][1].length == (4.5 if abandoned else 4.7)
    assert summary["lane_departures"] == 0


def test_a_pause_in_a_bend_keeps_the_inputs_and_the_drive_goes_on(drive_in_game):
    drive = drive_in_game(7, road=BEND)
    bench, statuses, steering = drive.simulator, drive.log(topics.STATUS), []

    def watch():
        bench.game.paused = 4 <= drive.now < 7
        if drive.now > 3.9:
            steering.append(bench.game.player.controls.steering)

    summary = drive.run(watch)
    _, (paused, off), (resumed, on) = changes(statuses)
    assert (off, on) == (DriveStatus.OFF, DriveStatus.ENGAGED)
    assert 4 <= paused < 4.1
    assert 7 <= resumed < 7.5
    assert 0.8 * steering[0] < min(steering) <= max(steering) < 1.2 * steering[0]
    assert (summary["disengagements"], summary["lane_departures"]) == (0, 0)


@pytest.mark.parametrize("restarted", [False, True])
def test_a_supervisor_that_dies_in_a_pause_leaves_the_car_to_be_stopped(drive_in_game, restarted):
    drive = drive_in_game(5, speed=10)
    actions = {
        1: lambda: setattr(drive.simulator.game, "paused", True),
        1.2: lambda: drive.freeze("supervisor"),
        2: lambda: restarted and drive.restart("supervisor"),
        3.5: lambda: setattr(drive.simulator.game, "paused", False),
    }
    assert drive.run_with(actions)["final_speed"] == 0
    assert ("restarted" in drive.alerts) == restarted


def test_a_restarted_supervisor_that_is_slow_to_hear_of_the_car_ends_no_stop(drive_in_game):
    stalls = [{"at": 1, "stall": node} for node in ("supervisor", "udp_bridge")]
    drive = drive_in_game(8.5, speed=15, events=stalls)
    actions = {1.8: lambda: drive.restart("supervisor"), 3.2: lambda: drive.thaw("udp_bridge")}
    assert drive.run_with(actions)["final_speed"] == 0
    assert drive.status.state == DriveStatus.STOPPING and "restarted" in drive.alerts


def test_cancelling_during_a_pause_lets_go_when_it_ends(drive_in_game):
    drive = drive_in_game(2)
    game = lambda: drive.simulator.game  # noqa: E731
    drive.run_with(
        {
            1: lambda: setattr(game(), "paused", True),
            1.5: lambda: game().key("i"),
            2: lambda: setattr(game(), "paused", False),
        }
    )
    assert (drive.status.state, game().player.held) == (DriveStatus.OFF, [])


@pytest.mark.parametrize(
    ("event", "alert"),
    [
        ({"brake": True}, "driver_braking"),
        ({"grab_wheel": True}, "driver_steering"),
        ({"cancel": True}, "cancelled"),
    ],
)
def test_the_player_ends_the_drive_and_the_game_says_why(drive_in_game, event, alert):
    drive = drive_in_game(2, events=[{"at": 1.2, **event}])
    assert drive.run()["disengagements"] == 1
    assert drive.alerts[alert] < 1.3
    engine = drive.simulator.game.engine.game
    assert engine.interface
    assert drive.status.alerts[0].text in engine.shown


def test_the_keys_step_the_set_speed(drive_in_game):
    drive = drive_in_game(1.5, speed=20)  # 72 km/h
    drive.run_with({0.6: lambda: [drive.simulator.game.key(key) for key in "ooou"]})
    assert drive.status.set_speed * 3.6 == pytest.approx(80)


def test_a_refusal_names_the_gate_in_the_game(drive_in_game):
    drive = drive_in_game(2.6)
    drive.run_with(
        {0.01: lambda: drive.simulator.game.set_option("protocols_others_enabled", False)}
    )
    assert drive.status.state == DriveStatus.OFF
    assert "Other protocols" in drive.simulator.game.engine.game.shown


def test_the_engage_service_works_with_the_camera_kept(drive_in_game):
    events = [{"at": 0, "cancel": True}]
    drive = drive_in_game(1, settings=["udp_bridge.keep_camera=true"], events=events)
    drive.run_with({0.5: lambda: drive.call(topics.ENGAGE, msgs.TriggerRequest())})
    assert drive.simulator.game.player.held


def test_the_view_goes_back_to_the_player_when_the_supervisor_has_died(drive_in_game):
    drive = drive_in_game(11, speed=5, events=[{"at": 0.6, "stall": "supervisor"}])
    assert drive.run()["final_speed"] == 0
    engine = drive.simulator.game.engine.game
    assert (engine.camera, engine.interface) == ("orbit", True)


def test_a_trip_arrives_and_stays_parked_without_the_driving_camera(make_drive):
    expect = {"arrived": True, "parked": True, "arrival_error": {"max": 0.4}, "disengagements": 0}
    drive = make_drive(via="beamng", settings=ROUGH, trip={"distance": 25}, expect=expect)
    views = set()
    summary = drive.run(lambda: views.add(drive.simulator.game.engine.game.camera))
    assert (summary["failures"], views) == ([], {"orbit"})


def test_a_trip_with_no_target_is_refused_in_the_game(make_drive):
    drive = make_drive(via="beamng", duration=0.8, trip={"distance": 25, "keep_going": True})
    drive.run_with({0.01: lambda: drive.simulator.game.set_target([])})
    assert "no goal" in drive.simulator.game.engine.game.shown


def test_the_stand_in_can_be_ended_while_it_waits_for_a_bridge():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as mute:
        mute.bind(("127.0.0.1", 0))
        ports = (f"--bridge-port={mute.getsockname()[1]}", "--mod-port=0")
        command = [sys.executable, "-m", "beampilot_benches.beamng", *ports]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as game:
            game.stderr.readline()
            game.terminate()
            try:
                assert json.loads(game.communicate(timeout=60)[0])["distance"] == 0
            finally:
                game.kill()
