"""The mod's hold on the car: steering, pedals, gearbox, the player, and the watchdog."""

import pytest

from beampilot_core import msgs, topics
from beampilot_core.msgs import Gearbox

ROCKING = 0.05  # m/s, of a body that settles on its springs
GEARBOXES = pytest.mark.parametrize("gearbox", ["automatic", "manual"])


def mode_of(rig):
    return rig.game.player.run("return electrics.values.gearboxMode")


def test_our_own_pedals_are_never_taken_for_the_players(make_rig):
    rig = make_rig(speed=10).drive(throttle=0.8, steering_angle=1.0).run(0.3)
    rig.drive(brake=0.8).run(0.3).let_go().run(0.2)
    states = rig.heard[topics.CAR_STATE]
    assert not any(s.driver_braking or s.driver_steering or s.driver_accelerating for s in states)
    assert rig.game.player.controls.brake == 0
    assert (rig.game.player.held, mode_of(rig)) == ([], "arcade")


@pytest.mark.parametrize(
    ("name", "value", "flag"),
    [("brake", 0.4, "driver_braking"), ("steering", -1.0, "driver_steering")],
)
def test_the_player_takes_over_within_a_frame_whatever_the_stack_does(make_rig, name, value, flag):
    rig = make_rig(speed=15).drive(throttle=0.5).run(0.2)
    car = rig.game.player
    car.player_input(name, value)
    rig.run(0.03)
    assert (car.held, car.controls.throttle, getattr(rig.state, flag)) == ([], 0, True)
    assert car.controls.brake == 0.4 if name == "brake" else 0 < car.controls.steering < 0.1
    car.player_input(name, 0.0)
    rig.run(0.7)  # the pilot never noticed, and is still sending that engagement
    assert (car.held, rig.gates) == ([], ["mod_not_obeying"])
    rig.let_go().run(0.02).drive(throttle=0.5).run(0.1)
    assert car.controls.throttle == 0.5


def test_a_trembling_or_returning_wheel_is_no_override(make_rig):
    rig = make_rig(speed=15)
    car = rig.game.player
    car.player_input("steering", 0.2, "wheel")
    rig.run(0.4).drive(steering_angle=0.3).run(0.1)
    for value in (0.21, 0.19, 0.1, 0.0, -0.01, 0.01):
        car.player_input("steering", value, "wheel")
        rig.run(0.04)
        assert car.controls.steering == pytest.approx(0.3 / 15 / 0.48, rel=0.01)
    car.player_input("steering", 0.06, "wheel")
    assert rig.run(0.03).state.driver_steering


def test_the_players_throttle_adds_to_the_drive_and_their_handbrake_ends_it(make_rig):
    rig = make_rig(speed=15).drive(brake=0.2).run(0.1)
    car = rig.game.player
    car.player_input("throttle", 0.7)
    rig.run(0.05)
    assert (car.controls.throttle, car.controls.brake) == (0.7, 0)
    assert rig.state.driver_accelerating
    assert car.held
    car.player_input("parkingbrake", 1.0, "wheel")
    assert rig.run(0.05).state.driver_braking
    assert (car.held, car.controls.parking_brake) == ([], True)


@GEARBOXES
def test_the_stand_in_has_the_arcade_trap(make_rig, gearbox):
    rig = make_rig(speed=2, bench={"gearbox": gearbox})
    rig.game.player.player_input("brake", 0.5)
    assert rig.run(2.0).state.speed < -1


@GEARBOXES
def test_braking_at_rest_never_selects_reverse(make_rig, gearbox):
    rig = make_rig(speed=4, bench={"gearbox": gearbox}).drive(brake=0.5).run(2.5)
    states = rig.heard[topics.CAR_STATE]
    assert min(state.speed for state in states) > -ROCKING
    assert states[-1].speed == 0
    assert {state.gearbox.gear for state in states[5:]} == {Gearbox.DRIVE}
    assert rig.drive(throttle=0.5).run(1.0).state.speed > 1


@pytest.mark.parametrize(("gearbox", "parked"), [("automatic", "PARK"), ("manual", "NEUTRAL")])
def test_it_reverses_parks_and_stays_parked(make_rig, gearbox, parked):
    rig = make_rig(speed=2, bench={"gearbox": gearbox})
    rig.drive("REVERSE", throttle=0.6).run(0.2)  # too early: it must stop first
    assert 0 < rig.state.speed < 1.9
    assert rig.state.gearbox.gear == Gearbox.DRIVE
    assert rig.run(2.4).state.speed < -2.6
    assert rig.state.gearbox.gear == Gearbox.REVERSE
    assert rig.drive("REVERSE", brake=0.5).run(1.5).state.speed == 0
    rig.drive("PARK", True, brake=0.3).run(0.2).let_go().run(0.3)
    assert (rig.state.gearbox.gear, rig.state.gearbox.parking_brake) == (
        getattr(Gearbox, parked),
        True,
    )
    assert rig.car.parked
    assert rig.game.player.held == []
    assert max(state.speed for state in rig.heard[topics.CAR_STATE][150:]) < ROCKING

    rig.game.player.player_input("throttle", 0.3)
    assert mode_of(rig.run(0.1)) == "arcade"
    rig.game.player.player_input("throttle", 0.0)
    assert rig.run(0.4).drive(throttle=0.5).run(1.0).state.speed > 1


def test_it_starts_the_engine(make_rig):
    rig = make_rig()
    rig.game.player.run("electrics.setIgnitionLevel(0)")
    assert rig.run(0.1).drive(throttle=0.5).run(0.4).state.speed == 0
    assert rig.run(1.0).state.speed > 0.5


@GEARBOXES
def test_when_commands_stop_it_brakes_to_rest_parks_and_lets_go(make_rig, gearbox):
    rig = make_rig(speed=10, bench={"gearbox": gearbox}).drive(throttle=0.3).run(0.3)
    rig.pilot.silent = True
    assert not rig.run(0.24).state.failsafe
    assert rig.run(0.04).state.failsafe
    assert rig.run(1.5).car.chassis.accel == pytest.approx(-3.5, abs=0.2)
    rig.pilot.silent = False  # the same commands coming back must not drive on
    rig.run(2.5)
    assert rig.car.parked
    assert (rig.game.player.held, rig.game.player.controls.brake) == ([], 0)
    assert min(state.speed for state in rig.heard[topics.CAR_STATE]) > -ROCKING
    assert not rig.state.failsafe


def test_a_restarted_bridge_does_not_let_go_of_a_car_in_failsafe(make_rig):
    rig = make_rig(speed=20).drive(throttle=0.3).run(0.2)
    rig.pilot.silent = True
    rig.run(0.4).restart_bridge()
    rig.pilot.silent = False
    assert rig.let_go().run(1.2).state.failsafe
    assert rig.drive(throttle=0.3).run(0.1).game.player.controls.throttle == pytest.approx(0.3)


def test_the_indicator_follows_one_request_through_heavy_loss(make_rig):
    rig = make_rig(bench={"packet_loss": 0.3}).run(0.3)
    for side in (1, -1, -1, 0):
        rig.publish(topics.BLINKER, msgs.Blinker(side))
        assert rig.run(0.25).state.blinker.side == rig.bench.driver.blinker.side == side


def test_the_virtual_wheel_is_not_the_player_but_a_key_is(make_rig):
    rig = make_rig(speed=4, bridge={"controls": "wheel"})
    car, lock = rig.game.player, rig.heard[topics.VEHICLE_INFO][-1].max_steering_angle
    rig.drive(steering_angle=0.4 * lock, brake=0.5).run(0.03)
    car.player_input("steering", -0.4, "wheel")
    car.player_input("brake", 0.5, "wheel")
    rig.run(2.0)
    assert (car.held, car.controls.steering, car.controls.gear) == ([], 0.4, "D")
    assert not any(s.driver_braking or s.driver_steering for s in rig.heard[topics.CAR_STATE])
    car.player_input("brake", 1.0)
    assert rig.run(0.03).state.driver_braking


def test_the_mod_makes_a_stop_that_a_frozen_virtual_wheel_cannot(make_rig):
    rig = make_rig(speed=8, bridge={"controls": "wheel"})
    car, lock = rig.game.player, rig.heard[topics.VEHICLE_INFO][-1].max_steering_angle
    rig.drive(steering_angle=0.15 * lock, throttle=0.4).run(0.03)
    car.player_input("steering", -0.15, "wheel")  # the last that it ever sends
    car.player_input("throttle", 0.4, "wheel")
    rig.run(0.4).drive(mode=msgs.ControlCommand.STOP, brake=0.4).run(3.0)
    assert (rig.state.speed, car.controls.steering, car.controls.throttle) == (0, 0, 0)
    states = rig.heard[topics.CAR_STATE]
    assert not any(state.driver_accelerating or state.driver_steering for state in states)
    car.player_input("steering", 1.0)
    assert rig.run(0.03).state.driver_steering and car.held == []


def test_engaging_never_replays_the_steering_that_the_last_drive_ended_with(make_rig):
    rig = make_rig().drive(steering_angle=8.0, brake=0.3).run(0.4)
    car = rig.game.player
    assert car.controls.steering > 0.8
    car.player_input("steering", 1.0)
    rig.run(0.03).let_go().run(0.6)
    car.player_input("steering", 0.0)
    assert rig.run(0.5).game.player.controls.steering == 0
    rig.drive(brake=0.3)
    assert [rig.run(0.02).game.player.controls.steering for _ in range(5)] == [0] * 5
    assert car.held


def test_a_key_takes_the_wheel_from_where_we_held_it(make_rig):
    rig = make_rig().drive(steering_angle=4.0, brake=0.3).run(0.3)
    car = rig.game.player
    held = car.controls.steering
    car.player_input("steering", -1.0)  # further to the left
    assert held < rig.run(0.04).game.player.controls.steering < held + 0.1


def test_a_sequential_gearbox_stopped_in_third_finds_reverse(make_rig):
    rig = make_rig(speed=3, bench={"gearbox": "sequential"}).drive(brake=0.8).run(0.8)
    assert rig.drive("REVERSE", throttle=0.6).run(2.5).state.speed < -0.5


@pytest.mark.parametrize(("pedal", "way"), [("throttle", 1), ("brake", -1)])
def test_the_player_drives_off_from_where_the_failsafe_parked(make_rig, pedal, way):
    rig = make_rig(speed=1).drive().run(0.1)
    rig.pilot.silent = True
    car = rig.run(1.6).game.player
    assert (car.held, car.controls.gear, car.controls.parking_brake) == ([], "P", True)
    car.player_input(pedal, 0.6)
    assert way * rig.run(0.8).state.speed > 0.5
    assert not car.controls.parking_brake


def brake_for_player(make_rig, asked):
    rig = make_rig(speed=20, bridge={"emergency_braking": asked})
    rig.game.player.player_input("throttle", 1.0)
    rig.run(0.2).pilot.fields = {"emergency_brake": 0.8}
    return rig.run(0.1), rig.game.player


@pytest.mark.parametrize("asked", [False, True])
def test_emergency_braking_overrides_a_held_key_only_if_the_player_has_asked(make_rig, asked):
    rig, car = brake_for_player(make_rig, asked)
    assert rig.heard[topics.VEHICLE_INFO][-1].brakes_for_driver == asked
    assert (car.controls.brake > 0.5, car.controls.throttle > 0.5) == (asked, not asked)


@pytest.mark.parametrize("end", ["released", "silent", "kick_down"])
def test_the_player_gets_the_pedals_back_after_emergency_braking(make_rig, end):
    rig, car = brake_for_player(make_rig, True)
    if end == "kick_down":
        car.player_input("throttle", 0.0)
        rig.run(0.05).game.player.player_input("throttle", 1.0)
    rig.pilot.silent = end == "silent"
    (rig.let_go() if end == "released" else rig).run(0.8)
    assert (car.held, car.controls.brake) == ([], 0) and car.controls.throttle > 0.5


def test_the_games_abs_is_reported(make_rig):
    rig = make_rig(speed=20, friction=0.3)
    assert not rig.drive(brake=0.1).run(0.4).state.slipping
    assert rig.drive(brake=0.9).run(0.4).state.slipping
