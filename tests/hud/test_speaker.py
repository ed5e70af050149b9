import itertools

import numpy as np
import pytest

from beampilot_core import topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.stamps import header
from beampilot_hud.sounds import TUNES, samples
from beampilot_hud.speaker import Speaker, SpeakerSettings

OFF, ENGAGED = DriveStatus.OFF, DriveStatus.ENGAGED
INFO, WARNING, CRITICAL = Alert.INFO, Alert.WARNING, Alert.CRITICAL


def sounds(*spells, **settings):
    """Each spell is a duration, a state (None for a silent supervisor) and its alerts."""
    heard = []
    with Lockstep([Speaker(SpeakerSettings(**{"sound_card": False, **settings}))]) as host:
        host.watch(topics.SOUND, heard.append)
        for duration, state, *alerts in spells:
            for _ in range(round(duration * 100)):
                if state is not None and host.ticks % 5 == 0:
                    listed = [Alert(name, level) for name, level in alerts]
                    host.publish(topics.STATUS, DriveStatus(header(host.now, ""), state, 0, listed))
                host.step()
    return heard


def names(*spells):
    return [sound.name for sound in sounds(*spells)]


def test_engaging_and_disengaging():
    spells = (1, OFF), (1, ENGAGED), (5, OFF, ("cancelled", INFO))
    assert names(*spells) == ["engage", "disengage"]


@pytest.mark.parametrize(
    ("alert", "sound"),
    [
        (("lead_departed", WARNING), "lead_departed"),
        (("green_light", WARNING), "green_light"),
        (("shadow_mode", INFO), "shadow_mode"),
        (("steering_paused", WARNING), "steering_paused"),
        (("steering_fault", WARNING), "steering_fault"),
        (("lane_change_waiting", INFO), "lane_change_waiting"),
        (("lane_change_blocked", INFO), "lane_change_blocked"),
        (("door_open", WARNING), "warning"),
    ],
)
def test_a_lesser_alert_sounds_once_though_it_flickers_and_again_when_it_returns(alert, sound):
    spells = (3, OFF, alert), (0.5, OFF), (1, OFF, alert), (3, OFF), (1, OFF, alert)
    assert names(*spells) == [sound] * 2


@pytest.mark.parametrize(
    ("alert", "sound"),
    [
        ("model_stale", "take_control"),
        ("collision_warning", "collision"),
        ("emergency_braking", "collision"),
        ("steering_fault", "steering_fault"),
    ],
)
def test_a_critical_alert_repeats_while_it_lasts_with_no_chime_after(alert, sound):
    first, *rest = names((1, ENGAGED), (4, OFF, (alert, CRITICAL)), (3, OFF))
    assert (first, set(rest)) == ("engage", {sound})
    assert 4 <= len(rest) <= 7


def test_an_alarm_cuts_off_a_chime_and_a_chime_waits():
    alarm, chime = ("collision_warning", CRITICAL), ("green_light", WARNING)
    assert names((0.05, OFF, chime), (0.05, OFF, alarm)) == ["green_light", "collision"]
    assert names((0.05, OFF, alarm), (0.3, OFF, chime)) == ["collision"]
    assert names((0.05, OFF, alarm), (1, OFF, chime)) == ["collision", "green_light"]


def test_a_supervisor_that_dies_while_driving_is_sounded():
    assert names((1, ENGAGED), (0.7, None)) == ["engage", "take_control"]
    assert names((1, OFF), (2, None)) == []


def test_the_volume_turns_down_chimes_and_never_alarms():
    chime, alarm = sounds((1, ENGAGED), (0.1, OFF, ("x", CRITICAL)), volume=0.1)
    assert chime.samples.max() < 3300
    assert alarm.samples.max() > 32_000


def test_the_sounds_differ_from_one_another_and_do_not_click():
    def spectrogram(name):
        padded = np.pad(samples(name), (0, 48_000))[:48_000].reshape(20, -1)
        strengths = abs(np.fft.rfft(padded * np.hanning(2400))).ravel()
        return strengths / np.linalg.norm(strengths)

    for one, other in itertools.combinations(TUNES, 2):
        assert spectrogram(one) @ spectrogram(other) < 0.5, (one, other)
    assert {int(samples(name)[end]) for name in TUNES for end in (0, -1)} == {0}


@pytest.mark.parametrize(("driver", "plays"), [("dummy", True), ("no-such-card", False)])
def test_it_plays_on_a_sound_card_and_a_missing_one_is_no_error(monkeypatch, wired, driver, plays):
    mixer = pytest.importorskip("pygame.mixer")
    monkeypatch.setenv("SDL_AUDIODRIVER", driver)
    speaker = Speaker()
    heard = wired(speaker)
    speaker.start(0)
    speaker.follow(0, DriveStatus(state=ENGAGED))
    assert (speaker.health(0).level, len(heard[topics.SOUND])) == (0, 1)
    assert speaker.health(0).message == ("running" if plays else "no sound card")
    assert mixer.get_init() == ((48_000, -16, 1) if plays else None)
    speaker.stop()
