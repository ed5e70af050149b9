"""The bridge's arithmetic, and the mod's files."""

import importlib.metadata
import itertools
import json
import logging
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from beampilot_beam_bridge.link import protocol
from beampilot_beam_bridge.link.clock import GameClock
from beampilot_beam_bridge.link.rack import Rack, Racks

ROOT = Path(__file__).parents[2]


def test_stamps_keep_the_games_spacing_when_packets_come_in_bursts():
    clock = GameClock()
    # Three samples a frame, all read when the frame is done.
    stamps = [clock.stamp(500 + 0.03 * (n // 3 + 1), 0.01 * (n + 1)) for n in range(300)]
    steps = [b - a for a, b in itertools.pairwise(stamps[3:])]
    assert steps == pytest.approx([0.01] * len(steps), abs=1e-9)
    assert (stamps[-1], clock.pace) == pytest.approx((503.0, 1.0), abs=0.02)


@pytest.mark.parametrize("pace", [0.25, 0.9, 2.0])
def test_stamps_stay_fresh_and_the_pace_shows_when_the_game_runs_slow_or_fast(pace):
    clock = GameClock()
    ages = [n / 100 - clock.stamp(n / 100, pace * n / 100) for n in range(300)]
    assert -1e-9 < min(ages) <= max(ages) < 0.081
    assert clock.pace == pytest.approx(pace)


def test_a_pause_is_not_slow_motion():
    clock = GameClock()
    stamps = [clock.stamp(n / 100 + 60 * (n >= 150), n / 100) for n in range(400)]
    assert (stamps[150], clock.pace) == pytest.approx((61.5, 1.0))


@given(st.floats(0.05, 1.2), st.floats(-0.3, 1.0), st.floats(-1, 1))
def test_a_racks_inverse_gives_back_the_angle(linear, cubic, steering):
    rack = Rack(linear, cubic)
    assume(rack.usable)
    angle = linear * steering + cubic * steering**3
    assert rack.angle(rack.steering(angle)) == pytest.approx(angle, abs=1e-3)
    assert rack.steering(9.0) == pytest.approx(1.0)


RACKS = '{"format": 1, "racks": {"a, 450 degrees": %s}}'  # as format 1 was written; never change it


def test_the_first_format_of_racks_opens_and_a_newer_one_is_left_as_it_is(tmp_path):
    (path := tmp_path / "racks.json").write_text(RACKS % "[0.5, 0.1]")
    assert Racks(path, logging.getLogger()).find("a", 450) == Rack(0.5, 0.1)
    path.write_text(newer := '{"format": 2}')
    Racks(path, logging.getLogger()).add("pickup", 900, Rack(0.5))
    assert [each.read_text() for each in tmp_path.iterdir()] == [newer]


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", *(RACKS % r for r in ("3", "[1, 2, 3]", '["x"]'))]
)
def test_a_damaged_file_of_racks_is_set_aside(tmp_path, text):
    path = tmp_path / "racks.json"
    path.write_text(text)
    Racks(path, logging.getLogger()).add("pickup", 900, Rack(0.5))
    assert (tmp_path / "racks.1.json").read_text() == text
    assert Racks(path, logging.getLogger()).find("pickup", 900) == Rack(0.5)


@pytest.mark.parametrize("terms", ["[-0.5, 0]", "[NaN, 0]"])
def test_a_saved_rack_that_would_steer_the_wrong_way_is_not_used(tmp_path, terms):
    path = tmp_path / "racks.json"
    path.write_text(RACKS % terms)
    assert Racks(path, logging.getLogger()).find("a", 450) is None


def test_the_mod_and_the_bridge_agree_on_versions_and_ports():
    lua = (ROOT / "lua_mod/lua/common/beampilot/link.lua").read_text()
    version = importlib.metadata.version("beampilot")
    assert f'PROTOCOL = {protocol.PROTOCOL}, VERSION = "{version}"' in lua
    assert f"bridge = {protocol.BRIDGE_PORT}, mod = {protocol.MOD_PORT}" in lua


def test_every_action_has_one_key_of_its_own():
    mod = ROOT / "lua_mod"
    actions = json.loads((mod / "lua/ge/extensions/core/input/actions/beampilot.json").read_text())
    keys = json.loads((mod / "settings/inputmaps/keyboardBeampilot.json").read_text())["bindings"]
    assert [key["action"] for key in keys] == list(actions)
    assert len({key["control"] for key in keys}) == len(keys)


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("return obj:getYawAngularVelocity()", "does not know obj.getYawAngularVelocity"),
        ("return sensors.gx", "does not know _G.sensors"),
        ("leaked = 1", "a stray global: leaked"),
    ],
)
def test_the_stand_in_fails_on_what_it_does_not_know(make_rig, source, fault):
    with pytest.raises(Exception, match=re.escape(fault)):
        make_rig().game.player.run(source)


@pytest.mark.skipif(not shutil.which("luacheck"), reason="needs luacheck")
def test_luacheck_finds_nothing():
    command = ["luacheck", "--quiet", "--no-color", "lua_mod", "ros2_ws/src/benches"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
