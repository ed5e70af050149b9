"""From frames to messages. Frames given in hex are a real Kona's (projectgus, CC0)."""

import math
import random

import cantools
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_vehicle_k7.car.car import Car
from beampilot_vehicle_k7.car.dbc import DBC_FILE, LAYOUTS, Frame
from beampilot_vehicle_k7.car.receiver import ROUTES

SEALED = {
    "LKAS11": Frame(2, 0x340, bytes.fromhex("0000002414004911")),
    "MDPS12": Frame(1, 0x251, bytes.fromhex("C403B0BD00D1F77E")),
    "SAS11": Frame(1, 0x2B0, bytes.fromhex("90010007E1")),
    "TCS13": Frame(0, 0x394, bytes.fromhex("00C00000FFDB958E")),
    "WHL_SPD11": Frame(0, 0x386, bytes.fromhex("0040008000400080")),
}


def test_the_fast_codec_agrees_with_cantools():
    source = random.Random(0)
    for message in cantools.database.load_file(DBC_FILE).messages * 50:
        layout, data = LAYOUTS[message.name], source.randbytes(message.length)
        values = message.decode(data)
        assert layout.decode(int.from_bytes(data, "little")) == pytest.approx(values)
        again = message.decode(layout.encode(0, 0, values).data)
        assert all(again[name] == values[name] for name in values if "sum" not in name.lower())


@pytest.mark.parametrize("torque", [1024, -1025])
def test_a_value_that_does_not_fit_is_never_wrapped(torque):
    with pytest.raises(ValueError, match="CR_Lkas_StrToqReq"):
        LAYOUTS["LKAS11"].encode(0, 0, {"CR_Lkas_StrToqReq": torque})


def test_a_real_cars_frames_are_read():
    car = Car()
    car.update(0.0, [*SEALED.values(), Frame(0, 0x160, bytes.fromhex("203E01120000000D"))])
    assert car.arrived == {*SEALED, "AHB1"}
    assert (math.degrees(car.angle), car.driver_torque) == pytest.approx((40.0, -60))
    assert car.braking and car.speed == 0.0


@pytest.mark.parametrize("name", SEALED)
def test_any_flipped_bit_of_the_first_bytes_and_a_stuck_counter_are_caught(name):
    car, frame = Car(), SEALED[name]
    for bit in range(14):
        word = int.from_bytes(frame.data, "little") ^ 1 << bit
        assert not car.accept(0.0, frame._replace(data=word.to_bytes(len(frame.data), "little")))
        assert car.flaws[name] == "fails its checksum"
    assert car.accept(0.0, frame) == name
    assert not car.accept(1.0, frame)
    assert (car.flaws[name], car.heard[name]) == ("has a stuck counter", 0.0)


@pytest.mark.parametrize(
    ("frame", "flaw"),
    [
        (Frame(1, 0x2B0, bytes.fromhex("FF7FFF0E71")), "is marked invalid"),  # at power-up
        (Frame(0, 0x220, bytes.fromhex("FFEFFF2543FFBFAA")), "is marked invalid"),
        (LAYOUTS["WHL_SPD11"].encode(0, 0, {"WHL_SPD_RL": 511.96875}), "is marked invalid"),
        (Frame(0, 0x160, b"\0\xff"), "has 2 bytes, not 8"),
    ],
)
def test_an_invalid_frame_changes_nothing(frame, flaw):
    car = Car()
    car.update(0.0, [frame])
    assert list(car.flaws.values()) == [flaw]
    assert car.values == Car().values and not car.arrived


def test_a_message_counts_only_on_its_own_bus():
    car = Car()
    car.update(0.0, [frame._replace(bus=0) for frame in SEALED.values()])
    assert car.arrived == {"SAS11", "TCS13", "WHL_SPD11"}


@given(st.lists(st.tuples(st.sampled_from(sorted(ROUTES)), st.binary(max_size=9)), max_size=30))
def test_no_frame_upsets_the_decoder(noise):
    car = Car()
    car.update(0.0, [Frame(*route, data) for route, data in noise])
    assert 0 <= car.speed < 143 and abs(car.driver_torque) <= 1024 and abs(car.blinker) <= 1


def test_the_stack_is_told_in_si_units_with_left_positive(rig):
    rig.signals |= {"SAS_Angle": 18.0, "YAW_RATE": 9.0, "LAT_ACCEL": 3.1, "LONG_ACCEL": -0.4}
    rig.signals |= {"CF_Lca_IndRight": 2, "CR_Vcu_AccPedDep_Pos": 1}
    rig.run(0.01)
    car, imu = rig.last(topics.CAR_STATE), rig.last(topics.IMU)
    assert (car.speed, car.steering_angle) == pytest.approx((20.0, math.pi / 10))
    assert car.driver_accelerating and not car.driver_braking
    assert imu.angular_velocity.z == pytest.approx(math.pi / 20)
    assert (imu.linear_acceleration.x, imu.linear_acceleration.y) == pytest.approx((-0.4, 3.1))
    assert (rig.last(topics.BLIND_SPOTS).left, rig.last(topics.BLIND_SPOTS).right) == (False, True)
    info = rig.last(topics.VEHICLE_INFO)
    assert info.shared_control and not info.brake_gain and info.steering == info.STEER_TORQUE


def test_reversing_is_a_negative_speed_and_a_creep_is_rest(rig):
    rig.signals["Elect_Gear_Shifter"] = 7
    rig.k7.set_speed(1.25)
    car = rig.run(0.02).last(topics.CAR_STATE)
    assert (car.speed, car.gearbox.gear) == (pytest.approx(-1.25), msgs.Gearbox.REVERSE)
    rig.k7.set_speed(0.1)
    assert rig.run(0.02).last(topics.CAR_STATE).speed == 0.0


def test_the_imu_can_be_left_to_another_node(make_rig):
    rig = make_rig(imu=False)
    rig.run(0.1).k7.silent.add("ESP12")
    assert rig.run(0.2).gates == [] and not rig.published[topics.IMU]


@pytest.mark.parametrize(("stroke", "braking"), [(3.0, False), (3.1, True), (-5.0, False)])
def test_the_brake_pedal_is_in_ahb1(rig, stroke, braking):
    rig.signals["CR_Ahb_StDep_mm"] = stroke
    assert rig.run(0.01).last(topics.CAR_STATE).driver_braking == braking


def test_a_bump_is_no_press(rig):
    rig.hold("CR_Mdps_StrColTq", -151, 0.05).hold("CR_Mdps_StrColTq", 150, 0.2)
    assert not any(car.driver_steering for car in rig.published[topics.CAR_STATE])
    rig.signals["CR_Mdps_StrColTq"] = -151
    assert rig.run(0.06).last(topics.CAR_STATE).driver_steering


@pytest.mark.parametrize(
    ("lamps", "side"),
    [
        ({"CF_Gway_TurnSigLh": 1}, 1),
        ({"CF_Gway_TurnSigRh": 1}, -1),
        ({"CF_Gway_TurnSigLh": 3}, 0),
        ({"CF_Gway_TurnSigLh": 1, "CF_Gway_TurnSigRh": 1}, 0),
        ({"CF_Gway_TurnSigLh": 1, "CF_Gway_HazardSw": 1}, 0),
    ],
)
def test_a_blinker_is_held_between_flashes(rig, lamps, side):
    rig.k7.forced = lamps
    rig.run(0.01).k7.forced = {}
    assert rig.run(0.45).last(topics.CAR_STATE).blinker.side == side
    assert rig.run(0.1).last(topics.CAR_STATE).blinker.side == 0


@pytest.mark.parametrize(
    ("unit", "count", "pascals"), [(0, 35, 241_317), (1, 48, 240e3), (2, 24, 240e3), (3, 24, 0)]
)
def test_tyre_pressures(rig, unit, count, pascals):
    rig.signals |= {"UNIT": unit, "PRESSURE_FL": count, "PRESSURE_RR": 255, "POS_RR_W_LAMP": 1}
    tyres = rig.run(0.01).last(topics.TYRES)
    assert tyres.pressure[[0, 3]] == pytest.approx([pascals, 0], abs=1) and tyres.warning


@pytest.mark.parametrize("fault", ["silent", "cut short"])
def test_a_dead_blind_spot_monitor_is_not_reported_as_clear(rig, fault):
    reports = rig.run(0.5).published[topics.BLIND_SPOTS]
    assert len(reports) == 10
    if fault == "silent":
        rig.k7.silent.add("LCA11")
    else:
        rig.spoil = lambda frames: [
            frame._replace(data=frame.data[:4]) if frame.address == 0x58B else frame
            for frame in frames
        ]
    assert rig.run(1.0).gates == [] and len(reports) == 10
