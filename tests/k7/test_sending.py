"""Our frames, their limits, and the steering unit that judges them."""

import dataclasses

import can
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_benches.k7.steering_unit import SteeringUnit
from beampilot_core import topics
from beampilot_vehicle_k7.car.torque import Steering, limited


def test_lkas11_is_the_known_bytes_and_counts_on_from_the_camera(rig):
    rig.steer(100 / 384, 0.65)
    assert rig.sent[69][0].data.hex(" ") == "0c 00 64 0c 60 00 dc 00"
    assert rig.sent[68][0].data.hex(" ") == "0c 00 64 0c 50 00 cc 00"
    rig.torque = -1.0
    assert rig.run(2.0).sent[254][0].data.hex(" ") == "0c 00 80 0a f0 00 86 00"
    assert not rig.k7.steering.fault and rig.k7.steering.torque == -384


def test_each_frame_has_its_bus_its_rate_and_its_place(rig):
    ticks = [[frame[:2] for frame in sent] for sent in rig.steer().sent[-10:]]
    assert ticks.count([(0, 0x340), (1, 0x340), (1, 0x4F1), (2, 0x251)]) == 5
    assert ticks.count([(0, 0x340), (1, 0x340), (2, 0x251)]) == 5
    assert all(sent[0].data == sent[1].data for sent in rig.sent[-10:])


def test_the_camera_is_shown_an_idle_steering_unit(rig):
    rig.signals["CR_Mdps_StrColTq"] = -60
    before, data = (sent[-1].data for sent in rig.steer().sent[-2:])
    assert rig.k7.steering.active and data[:2] == bytes.fromhex("C413")
    assert data[2] == before[2] + 1 and data[3] == (sum(data) - data[3]) % 256


def test_what_we_do_not_know_of_a_frame_is_passed_on(rig):
    def mark(frames):  # bit 5 is CLU11's parity, and byte 2 has the dimmer's level
        return [f._replace(data=b"\x20\x64\x68\0") if f.address == 0x4F1 else f for f in frames]

    rig.spoil = mark
    clusters = [f.data for sent in rig.steer().sent for f in sent if f.address == 0x4F1]
    assert clusters[-1][:3] == bytes([0x20, 120, 0x68])


@pytest.mark.parametrize(
    ("mph", "speed", "told"), [(0, 5.0, 60.0), (0, 20.0, 76.5), (1, 5.0, 60.35)]
)
def test_the_unit_is_told_60_kmh_only_while_it_is_to_steer(rig, mph, speed, told):
    rig.signals["CF_Clu_SPEED_UNIT"] = mph
    rig.k7.set_speed(speed)
    assert rig.steer().k7.steering.told_speed == pytest.approx(told, abs=0.01)
    assert rig.k7.steering.torque == 38
    rig.engaged = False
    assert rig.run(0.1).k7.steering.told_speed == pytest.approx(speed * 3.6 * 1.066, abs=0.8)


def test_frames_go_out_only_during_a_drive_and_for_three_seconds_after(rig):
    assert not any(rig.run(0.45).sent)
    rig.steer(seconds=0.5).engaged = False
    after = [sent for sent in rig.run(3.5).sent[100:] if sent]
    assert len(after) == pytest.approx(300, abs=1) and not rig.steering[-len(after) :].any()
    assert {sent[0].data[0] >> 2 for sent in after} == {4}
    assert rig.steer().k7.steering.torque == 38 and not rig.k7.steering.fault


@pytest.mark.parametrize("template", ["LKAS11", "CLU11", "MDPS12"])
def test_nothing_goes_out_without_the_cars_own_frames(rig, template):
    rig.k7.silent.add(template)
    assert not any(rig.steer().sent)


def test_the_last_frame_before_shutting_down_has_no_torque(rig):
    rig.steer().node.stop()
    assert rig.wire.sent[0].data[2:4] == b"\0\x04"


@pytest.mark.parametrize(
    ("driver", "left"), [(0, 384), (-50, 384), (-100, 284), (-242, 0), (500, 384)]
)
@pytest.mark.parametrize("side", [1, -1])
def test_an_opposing_driver_takes_the_torque_away(side, driver, left):
    torque = 384 * side
    for _ in range(60):
        torque = limited(1000 * side, torque, driver * side)
    assert torque == left * side


@given(st.integers(-2000, 2000), st.integers(-384, 384), st.integers(-1024, 1023))
def test_torque_rises_by_3_and_falls_by_7_at_most(wanted, last, driver):
    torque = limited(wanted, last, driver)
    assert abs(torque) <= 384 and abs(torque - last) <= 7
    assert abs(torque) <= (abs(last) if torque * last > 0 else 0) + 3


def test_torque_is_ramped_out_before_the_angle_faults_the_unit(rig):
    rig.steer(1.0, 1.5).signals["SAS_Angle"] = 85.0
    torque, request = rig.run(2.0).steering[-200:].T
    assert request.tolist() == [1] * 88 + [0] * 112
    assert torque[:89].tolist() == np.minimum(384, 7 * (89 - np.arange(1, 90))).tolist()
    assert rig.alerts == ["steering_paused"] and rig.last(topics.CAR_STATE).steering_paused
    rig.signals["SAS_Angle"] = 84.9
    assert rig.run(0.02).asked == (6, 1) and not rig.k7.steering.fault


def test_after_the_drivers_own_turn_it_waits_for_a_straight_wheel_and_no_hands(rig):
    rig.steer()
    for angle, hand, request in [
        (-200, -200, 0),
        (-60, 0, 0),
        (-60, 200, 0),
        (-14, 200, 0),
        (-14, 0, 1),
    ]:
        rig.signals |= {"SAS_Angle": angle, "CR_Mdps_StrColTq": hand}
        assert rig.run(1.0).asked[1] == request
    assert not rig.k7.steering.fault


def test_the_request_is_never_raised_at_a_wide_angle(rig):
    rig.signals["SAS_Angle"] = -90.0
    assert not rig.steer().steering.any()


def test_waiting_at_a_stop_counts_toward_the_angles_limit(rig):
    rig.k7.set_speed(0.0)
    assert rig.steer().asked == (0, 1) and rig.alerts == ["stopped"]
    rig.signals["SAS_Angle"] = 100.0
    assert rig.run(1.2).asked == (0, 0) and not rig.k7.steering.fault


def test_late_ticks_do_not_stretch_the_time_at_a_wide_angle():
    steering = Steering()
    steering.step(0.0, 100, 0.0, 0, False)
    for tick in range(1, 46):
        steering.step(tick * 0.02, 100, 2.0, 0, False)
    assert not steering.request


def test_late_angles_do_not_stretch_the_time_at_a_wide_angle(rig):
    rig.steer().signals["SAS_Angle"] = 90.0
    rig.k7.silent.add("SAS11")
    rig.run(0.08).k7.silent.clear()
    assert rig.run(0.92).steering[-100:, 1].tolist() == [1] * 88 + [0] * 12


def test_shadow_mode_computes_shows_and_records_but_sends_nothing(make_rig):
    shadow, live = make_rig(transmit=False).steer(), make_rig().steer()
    computed = [
        [m.data.tobytes() for m in r.published[topics.CAN_COMPUTED]] for r in (shadow, live)
    ]
    assert computed[0] == computed[1] and len(computed[0]) == 30
    assert len(shadow.published[topics.CAN_RECEIVED]) == 35
    assert live.last(topics.CAN_COMPUTED).transmitted
    assert not shadow.last(topics.CAN_COMPUTED).transmitted
    assert shadow.alerts == ["shadow_mode"] and shadow.last(topics.CAR_STATE).steering_paused

    shadow.node.settings = dataclasses.replace(shadow.node.settings, transmit=True)
    shadow.run(0.1).node.stop()
    assert not any(shadow.sent) and not shadow.wire.sent
    assert shadow.node.health(0.0).message == "shadow mode"


def test_frames_that_were_held_up_are_dropped(rig):
    times = iter([rig.steer().now, rig.now + 0.11])
    rig.node.steady, rig.wire.sent = lambda: next(times), []
    rig.node.tick(rig.now)
    assert rig.wire.sent == [] and not rig.last(topics.CAN_COMPUTED).transmitted


def test_a_failed_write_closes_a_gate(rig):
    def fail(frames):
        raise can.CanOperationError("the cable is out")

    rig.steer().wire.send = fail
    assert rig.run(0.02).gates == ["panda_not_ready"]
    assert not rig.last(topics.CAN_COMPUTED).transmitted


def lkas11(torque, count, request=1, error=0):
    data = bytearray(
        [12, 0, *(torque + 1024 | request << 11).to_bytes(2, "little"), count << 4, 0, 0, 0]
    )
    data[6] = (sum(data) + error) % 256
    return bytes(data)


@pytest.mark.parametrize(
    ("second", "fault"),
    [
        (lkas11(6, 1), ""),
        (lkas11(0, 1, request=0), ""),
        (lkas11(6, 2), "counter"),
        (lkas11(6, 1, error=1), "checksum"),
        (lkas11(11, 1), "torque step"),
        (lkas11(3, 1, request=0), "torque out of range"),
    ],
)
def test_the_virtual_unit_latches_on_a_bad_frame(second, fault):
    unit = SteeringUnit()
    for frame in (lkas11(3, 0), second, lkas11(3, 2)):
        unit.hear(frame)
    assert unit.fault == fault


@pytest.mark.parametrize("dropped", [(), (89, 90)], ids=["held", "two frames off"])
def test_the_virtual_unit_latches_on_the_angle_even_with_the_usual_remedy(dropped):
    unit = SteeringUnit()
    for tick in range(98):
        assert not unit.fault
        unit.hear(lkas11(0, tick % 16, request=tick not in dropped))
        unit.step(-85.0)
    unit.step(0.0)
    assert unit.fault == "angle"
