"""Vision cruise. The rig's car holds 72 km/h, which its cluster shows as 76.75."""

import pytest

from beampilot_core import msgs, topics

RES, SET, CANCEL = 1, 2, 4
SLOW_LEAD = msgs.Lead(gap=30.0, speed=15.0)


@pytest.fixture
def cruising(rig):
    """Cruising behind a slow lead, just before the first pulse."""
    rig.steer().press(SET).lead = SLOW_LEAD
    assert rig.run(1.9).buttons == [] and rig.k7.cruise.active
    return rig


def follow(rig, seconds):
    """Run with a car that has its set speed at once."""
    for _ in range(round(seconds * 2)):
        rig.k7.set_speed(rig.k7.cruise.set_speed / rig.k7.shown(1.0))
        rig.run(0.5)
    return rig


def test_a_pulse_is_five_frames_and_comes_once_a_second_at_most(cruising):
    ticks, buttons = zip(*cruising.run(1.5).buttons, strict=True)
    assert set(buttons) == {SET} and [t - ticks[0] for t in ticks[:5]] == [0, 1, 2, 3, 4]
    assert len(ticks) == 10 and ticks[5] - ticks[0] >= 100
    assert cruising.k7.cruise.set_speed == 72.75
    told = cruising.last(topics.CRUISE)
    assert (told.set_speed, told.driver_speed) == pytest.approx((72.75 / 3.6 / 1.066, 20), abs=0.02)
    assert cruising.last(topics.DRIVER).speed == pytest.approx(20.0, abs=0.02)


def test_it_comes_back_to_the_drivers_speed_and_no_further(cruising):
    follow(cruising, 2.0).lead = None
    assert cruising.k7.cruise.set_speed == 72.75
    assert follow(cruising, 2.0).k7.cruise.set_speed == 72.75
    assert follow(cruising, 7.0).k7.cruise.set_speed == 76.75
    cruising.node._vision.choose = lambda car, leads: RES  # nor if its judgement fails
    assert follow(cruising, 1.5).k7.cruise.set_speed == 76.75


@pytest.mark.parametrize(("mph", "speed", "floor"), [(0, 34.5, 30), (1, 24.5, 20)])
def test_it_stops_at_the_cruises_least_speed(rig, mph, speed, floor):
    rig.signals["CF_Clu_SPEED_UNIT"] = mph
    rig.k7.set_speed(speed / rig.k7.shown(1.0))
    rig.steer().press(SET).lead = msgs.Lead(gap=10.0, speed=0.0)
    assert floor <= follow(rig, 5.0).k7.cruise.set_speed < floor + 2 and len(rig.buttons) == 10


@pytest.mark.parametrize(
    ("signal", "value"),
    [
        ("CR_Ahb_StDep_mm", 4.0),
        ("CF_Clu_CruiseSwState", CANCEL),
        ("CF_Clu_CruiseSwMain", 1),
        ("Elect_Gear_Shifter", 6),
    ],
)
def test_no_button_follows_the_drivers_stop_until_the_driver_sets_it_again(cruising, signal, value):
    cruising.k7.forced = {signal: value}
    cruising.run(0.02).k7.forced = {}
    assert cruising.signals["DriverBraking"] == cruising.signals["DriverOverride"] == 0
    assert cruising.run(3.0).buttons == [] and not cruising.last(topics.CRUISE).active
    cruising.engaged = False
    assert cruising.press(SET).steer().run(1.8).buttons


def test_the_virtual_cruise_would_have_come_back_on(cruising):
    cruising.hold("CR_Ahb_StDep_mm", 4.0).node._cruise.active = True
    assert not cruising.k7.cruise.active and cruising.run(0.3).k7.cruise.active


def test_the_brake_cuts_a_pulse_short(cruising):
    while not cruising.buttons:
        cruising.run(0.01)
    assert len(cruising.hold("CR_Ahb_StDep_mm", 4.0).buttons) == 1


def test_a_tap_between_two_ticks_is_not_missed(cruising):
    def tap(frames):
        return [
            f._replace(data=b"\0\x28" + bytes(6)) for f in frames if f.address == 0x160
        ] + frames

    cruising.spoil = tap
    cruising.run(0.01).spoil = lambda frames: frames
    assert cruising.run(0.5).buttons == []


def test_a_tap_of_the_brake_while_the_button_is_down_counts_as_off(cruising):
    cruising.hold("CR_Ahb_StDep_mm", 4.0).signals["CF_Clu_CruiseSwState"] = RES
    cruising.run(0.1).hold("CR_Ahb_StDep_mm", 4.0).signals["CF_Clu_CruiseSwState"] = 0
    assert cruising.run(3.0).buttons == [] and cruising.alerts == ["cruise_lost"]


def test_res_resumes_unless_the_main_switch_has_cleared_the_speed(cruising):
    assert cruising.press(CANCEL).press(RES).run(0.1).last(topics.CRUISE).active
    cruising.hold("CF_Clu_CruiseSwMain", 1).press(RES)
    assert not cruising.run(0.1).last(topics.CRUISE).active


@pytest.mark.parametrize(("speed", "stroke"), [(7.5, 0.0), (20.0, 9.0)])
def test_set_starts_no_cruise_when_too_slow_or_braking(rig, speed, stroke):
    rig.k7.set_speed(speed)
    rig.signals["CR_Ahb_StDep_mm"] = stroke
    assert rig.steer().press(SET).run(0.1).last(topics.CRUISE).driver_speed == 0.0


@pytest.mark.parametrize("message", ["AHB1", "CLU11"])
def test_a_gap_that_could_hide_a_tap_ends_the_pulses(cruising, message):
    cruising.signals["CR_Vcu_AccPedDep_Pos"] = 1
    cruising.k7.silent.add(message)
    cruising.run(0.12).k7.silent.clear()
    cruising.signals["CR_Vcu_AccPedDep_Pos"] = 0
    assert cruising.run(1.0).buttons == [] and cruising.alerts == ["cruise_lost"]


def test_a_car_without_ahb1_is_steered_but_gets_no_pulse(rig):
    rig.k7.silent.add("AHB1")
    rig.steer().press(SET).lead = SLOW_LEAD
    assert rig.run(2.2).buttons == [] and rig.alerts == ["brake_pedal_unknown"]
    assert rig.asked == (38, 1)


def test_the_accelerator_holds_pulses_off(cruising):
    assert cruising.hold("CR_Vcu_AccPedDep_Pos", 30, 0.5).run(0.4).buttons == []
    assert cruising.run(0.1).buttons


@pytest.mark.parametrize("reason", ["disengaged", "gate", "leads", "cluster"])
def test_no_pulse_without_a_sound_stack(rig, reason):
    if reason == "cluster":  # it shows 39 % too much
        rig.signals["CF_Clu_Vanz"] = 100.0
    rig.steer().press(SET).lead = SLOW_LEAD
    rig.engaged, rig.solved = reason != "disengaged", reason != "gate"
    rig.mute = {topics.LEADS} if reason == "leads" else set()
    assert rig.run(2.3).buttons == []


@pytest.mark.parametrize("setting", ["vision_cruise", "transmit"])
def test_the_reckoning_counts_only_pulses_that_went_out(make_rig, setting):
    rig = make_rig(**{setting: False})
    rig.steer().press(SET).lead = SLOW_LEAD
    assert rig.run(2.3).buttons == []
    assert rig.last(topics.CRUISE).set_speed == pytest.approx(20.0, abs=0.02)


def test_the_drivers_taps_move_the_ceiling_and_a_long_press_has_it_read_again(rig):
    rig.steer().press(SET).press(RES).press(RES).press(SET).run(0.1)
    assert rig.last(topics.CRUISE).driver_speed * 3.6 * 1.066 == pytest.approx(78.75, abs=0.1)
    rig.press(RES, 1.0).k7.set_speed(25.0)
    assert rig.run(2.2).last(topics.CRUISE).driver_speed == pytest.approx(25.0, abs=0.05)
    assert rig.buttons == []


def test_a_car_that_does_not_slow_is_reported_and_left_alone(cruising):
    assert "cruise_not_slowing" in cruising.run(7.5).alerts
    assert len(cruising.run(3.0).buttons) == 15


def test_running_away_downhill_is_reported_but_a_lead_is_still_followed(rig):
    rig.steer().press(SET).k7.set_speed(22.0)
    assert rig.run(5.2).alerts == ["cruise_not_slowing"]
    rig.k7.set_speed(20.0)
    rig.lead = SLOW_LEAD
    assert rig.run(0.2).buttons


def test_a_cruise_that_has_dropped_out_unseen_gets_no_pulse(rig):
    rig.steer().press(SET).k7.set_speed(18.0)
    assert rig.run(5.2).alerts == ["cruise_lost"]
    rig.lead = SLOW_LEAD
    assert rig.run(0.5).buttons == []
