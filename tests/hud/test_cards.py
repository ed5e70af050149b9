"""The HUD's help and diagnostics cards."""

import itertools

import numpy as np
import pytest
from hud_inputs import (
    car,
    drawn,
    status,
)

from beampilot_core import msgs, topics
from beampilot_core.msgs import Alert
from beampilot_core.stamps import header
from beampilot_hud.hud import Hud, HudSettings


def test_no_card_hides_a_blind_spot():
    spots = [(topics.BLIND_SPOTS, msgs.BlindSpots(header(1, ""), left=True))]
    image = drawn(1, status(1), spots, [(topics.SCREEN, msgs.Screen(560, 360, True, help=True))])
    assert image[182, 38, 2] > 200 > 100 > image[182, 38, 0]


@pytest.mark.parametrize("driving", [True, False])
def test_the_help_lists_driving_keys_only_where_they_work(words, driving):
    drawn(1, [(topics.SCREEN, msgs.Screen(640, 360, driving, help=True))])
    assert "Quit" in words and ("Steer, or tap to nudge" in words) == driving


def test_taps_turn_the_cards_which_close_by_time_or_for_danger(words):
    hud = Hud(HudSettings(width=640, height=480))
    hud.outlets[topics.HUD] = lambda _: None

    def after(now, *inputs, taps=0):
        for topic, message in [*itertools.chain(*inputs), *[(topics.TAP, header(now, ""))] * taps]:
            hud.receive(now, topic, message)
        words.clear()
        hud.draw(now)
        return set(words)

    def report(name, message, *values):
        entry = msgs.DiagnosticStatus(0, name, message, "", list(values))
        return [(topics.DIAGNOSTICS, msgs.DiagnosticArray(status=[entry]))]

    cards = {"Diagnostics", "Nodes", "Network"}
    assert not cards & after(0, report("model", "running"))
    learned = [(topics.LEARNED, msgs.LearnedValues(header(5, ""), steer_ratio=14.26))]
    tyres = [(topics.TYRES, msgs.TyrePressures(header(5, ""), np.array([240e3, 0, 250e3, 251e3])))]
    assert {"Diagnostics", "1 of 2", "14.3", "250, 251 kPa"} <= after(5, learned, tyres, taps=1)
    assert "14.3" not in after(6)
    board = report("board", "200 MB free", msgs.KeyValue("wlan0", "192.0.2.7"))
    assert {"Nodes", "200 MB free", "model", "silent for 6 s"} <= after(6, board, taps=1)
    assert {"Network", "wlan0", "192.0.2.7"} <= after(7, taps=1)
    assert not cards & after(7, taps=1)
    assert "Diagnostics" in after(8, taps=1)
    assert not cards & after(24)
    danger = status(30, alerts=[Alert("collision_warning", Alert.CRITICAL, "collision ahead")])
    assert not cards & after(30, car(30), danger, taps=1)
    crowd = [report(f"node{number:02}", "running") for number in range(40)]
    assert any(word.endswith(" more") for word in after(31, *crowd, taps=2))
