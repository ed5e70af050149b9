"""Whatever the stack sends and the physics do, the game's inputs stay within their ranges."""

import math
import random

import pytest

ODD = [0.0, 0.2, 1.0, -1.0, 5e-324, 7.0, 1e308, -1e308, math.nan, -math.inf]


@pytest.mark.parametrize("gearbox", ["automatic", "manual"])
def test_no_command_gives_an_input_outside_its_range(make_rig, gearbox):
    rig, chance = make_rig(speed=15, bench={"gearbox": gearbox}), random.Random(gearbox)
    lowest, highest = rig.game.player.lua.execute("""
        local event, low, high = input.event, {}, {}
        input.event = function(name, value, ...)
          assert(value == value, name .. " is NaN")
          low[name], high[name] = math.min(low[name] or 0, value), math.max(high[name] or 0, value)
          return event(name, value, ...)
        end
        return low, high
    """)
    for _ in range(60):
        fields = {name: chance.choice(ODD) for name in ("steering_angle", "throttle", "brake")}
        gear = chance.choice(["DRIVE", "DRIVE", "REVERSE", "PARK", "NEUTRAL"])
        rig.drive(gear, chance.random() < 0.2, chance.choice([1, 1, 1, 2, 0, 255]), **fields)
        rig.run(chance.choice([0.01, 0.05, 0.3]))
    for name, least in (("steering", -1), ("throttle", 0), ("brake", 0)):
        assert (lowest[name], highest[name]) == (least, 1)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_commands_that_are_not_finite_count_as_none(make_rig, value):
    rig = make_rig(speed=15).drive(throttle=0.3).run(0.2)
    controls = rig.drive(throttle=1.0, steering_angle=value).run(0.35).game.player.controls
    assert rig.state.failsafe and controls.brake > 0
    assert (controls.throttle, controls.steering) == (0, pytest.approx(0, abs=0.01))


@pytest.mark.parametrize("reading", ["getVelocity", "getDirectionVector"])
def test_a_moment_of_unstable_physics_does_not_upset_a_later_failsafe(make_rig, reading):
    rig = make_rig(speed=15).drive(throttle=0.2).run(0.2)
    rig.game.player.run(f"""
        local real = obj.{reading}
        obj.{reading} = function() obj.{reading} = real return vec3(0 / 0, 0 / 0, 0 / 0) end
    """)
    rig.run(0.2).pilot.silent = True
    controls = rig.run(1.5).game.player.controls
    assert rig.state.failsafe and controls.steering == pytest.approx(0, abs=0.01)
    assert controls.brake == pytest.approx(3.5 / 9, abs=0.15)  # the saloon's brakes give 9 m/s^2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ports_saved_on_windows_are_read(make_rig, encoding):
    game = make_rig().game
    text = '{\r\n\t"bridge": 30001,\r\n\t"mod": 30002\r\n}\r\n'
    game.computer.files["/settings/beampilot/ports.json"] = text.encode(encoding).decode("latin-1")
    assert game.engine.lua.eval('{require("beampilot/link").ports()}')[2] == 30002


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"bridge": 30001,}', "is not JSON"),
        ('{"brige": 30001}', "brige is neither bridge nor mod"),
        ('{"mod": 70000}', "mod must be a whole number from 0 to 65535"),
        ('{"mod": "30002"}', "mod must be a whole number"),
    ],
)
def test_a_wrong_file_of_ports_is_named_in_the_games_log(make_rig, caplog, text, said):
    game = make_rig().game
    game.computer.files["/settings/beampilot/ports.json"] = text
    assert game.engine.lua.eval('{require("beampilot/link").ports()}')[2] == 28417
    assert "ports.json" in caplog.text and said in caplog.text


def test_a_wrong_trim_is_named_in_the_games_log(make_rig, caplog):
    rig = make_rig()
    rig.game.computer.files["/settings/beampilot/trims.json"] = '{"bus": {"hight": 1, "yaw": 90}}'
    rig.game.reload_lua()
    rig.run(0.2)
    assert "hight of bus is not forward, height, pitch or yaw" in caplog.text
    assert "yaw of bus must be a number from -20 to 20" in caplog.text
