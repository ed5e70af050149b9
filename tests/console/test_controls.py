"""What the console's routes do to a running stack."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon
from beampilot_core.lockstep import Lockstep
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_hud.console import views
from beampilot_hud.console.node import Console, ConsoleSettings
from beampilot_hud.console.snapshot import Snapshot

CRUISE = {"speed": 20, "set_speed": 20}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["x", "y", "speed"]), inner),
    max_leaves=4,
)


def test_a_change_reaches_the_next_plan_and_once_saved_the_next_drive(driving, tmp_path):
    rig = driving(ego=CRUISE)
    assert rig.post("settings/planner/max_accel", 1)[0] == 200
    rig.run(0.05)
    assert rig.console.latest(topics.PLAN).limits.accel == 1.0
    assert driving().nodes["planner"].settings.max_accel == 0.0
    assert rig.post("save") == (200, f"saved to {tmp_path / 'beampilot/sim.yaml'}")
    assert driving().nodes["planner"].settings.max_accel == 1.0


def test_what_is_unsafe_waits_until_the_driver_drives(driving):
    rig = driving(ego=CRUISE)
    for path, value in (("settings/planner/emergency_decel", 1), ("call/reset_learned", None)):
        status, message = rig.post(path, value)
        assert (status, "cancel first" in message) == (422, True)
    assert rig.post("save")[1] == "there is nothing new to save"
    assert rig.post("call/cancel") == (200, "the driver drives")
    rig.run(0.2)
    assert rig.post("settings/planner/emergency_decel", 1)[0] == 200
    assert rig.post("call/reset_learned") == (200, "forgot what was learned of sedan")
    assert rig.post("call/engage") == (200, "engaged")


def test_bad_input_is_named_and_changes_nothing(driving):
    rig = driving(ego=CRUISE)
    before = rig.nodes["planner"].settings
    for path, value, status, said in (
        ("settings/planner/follow_time", 7, 422, "must be 0 to 6 s, not 7"),
        ("settings/planner/follow_time", float("nan"), 422, "must be finite"),
        ("settings/planner/follow_time", None, 422, "must be a number"),
        ("settings/planner/profile", "racr", 422, "did you mean 'racer'"),
        ("settings/planner/folow_time", 1, 422, "did you mean 'follow_time'"),
        ("settings/planer/follow_time", 1, 422, "did you mean 'planner'"),
        ("settings/console/save_to", "other.yaml", 422, "set at the start"),
        ("save", {"file": "other.yaml"}, 422, "no arguments"),
        ("call/set_speed", {"speed": 80}, 422, "must be 0 to 70 m/s"),
        ("call/trip/start", {"x": 1}, 422, "y is required"),
        ("call/trip/start", {"x": 1, "y": 2}, 504, "no running node serves trip/start"),
    ):
        got, message = rig.post(path, value)
        assert (got, said in message) == (status, True), message
    assert rig.nodes["planner"].settings is before

    @examples(max_examples=60)
    @given(st.sampled_from(["call/set_speed", "call/trip/start", "settings/bsm/hold"]), JSON)
    def is_answered(path, value):
        assert rig.post(path, value)[0] in (200, 422, 504)

    is_answered()
    assert 0 <= rig.nodes["bsm"].settings.hold <= 5


@dataclass(frozen=True)
class CarelessSettings:
    transmit: bool = setting(False, doc="Not declared as fixed.")
    folder: str = setting("", doc="Nor is this.")


class Careless(Daemon):
    name = "careless"
    settings: CarelessSettings


def test_neither_transmit_nor_text_can_change_however_they_are_declared(running):
    rig = running(Lockstep([Careless(), Console(ConsoleSettings(port=0))]))
    assert rig.post("settings/careless/transmit", True)[0] == 422
    assert rig.post("settings/careless/folder", "elsewhere")[0] == 422
    assert rig.nodes["careless"].settings == CarelessSettings()
    assert "only a simulated car" in rig.post("call/engage")[1]  # nothing is known of this one


def test_a_k7_can_be_cancelled_but_never_engaged_or_steered(driving):
    pytest.importorskip("cantools")
    rig = driving(via="k7", ego=CRUISE)
    assert rig.post("call/cancel")[0] == 200
    rig.host.publish(topics.VEHICLE_INFO, msgs.VehicleInfo())  # a simulator joins the graph
    rig.host.publish(topics.NEARBY, msgs.NearbyVehicles())
    rig.console.take_snapshot(rig.host.now)
    for service in ("engage", "signal", "set_speed", "trip/start", "trip/resume"):
        assert "only a simulated car" in rig.post(f"call/{service}")[1]
    assert rig.post("settings/panda_can/transmit", False)[0] == 422


@pytest.mark.parametrize(
    ("stamped", "raised", "failsafe", "word"),
    [
        (0.1, "lane_change", False, "Engaged"),
        (0.1, "shadow_mode", False, "Shadowing"),
        (0.1, "steering_paused", False, "Paused"),
        (0.1, "lane_change", True, "Stopping"),
        (1e9, "lane_change", False, "No status"),
    ],
)
def test_engaged_is_said_only_while_the_stack_really_steers(stamped, raised, failsafe, word):
    status = msgs.DriveStatus(header(stamped, ""), msgs.DriveStatus.ENGAGED)
    status.alerts = [msgs.Alert(raised)]
    car = msgs.CarState(header(0.1, ""), failsafe=failsafe)
    snapshot = Snapshot(0.2, {topics.STATUS: status, topics.CAR_STATE: car})
    assert views.state(snapshot)["situation"] == word


def test_the_plots_show_a_bend_as_one_over_its_radius(driving):
    bend = {"length": 900, "radius": 250, "transition": 40}
    rig = driving(ego=CRUISE, road={"segments": [bend]})
    rig.run(10)
    _, *values = np.mean(rig.console.snapshot.samples[-80:], axis=0)  # once it has settled
    assert values == pytest.approx([1 / 250, 1 / 250, 20, 20], rel=0.05)


def test_the_declarations_and_the_map_are_served(driving):
    rig = driving(trip={"distance": 300})
    settings = json.loads(rig.fetch("/api/settings/navigator").data)["settings"]
    (top,) = (each for each in settings if each["name"] == "top_speed")
    assert (top["low"], top["high"], top["unit"], top["lock"]) == (1, 45, "m/s", "")
    edges = np.frombuffer(rig.fetch("/api/roads").data, "<f8").reshape(-1, 7)
    assert (edges[:, 3].max(), edges[0, 6]) == pytest.approx((3000, 7.2), rel=0.05)
    route = np.frombuffer(rig.fetch("/api/route").data, "<f8").reshape(-1, 2)
    assert route[-1] == pytest.approx((300, 0), abs=3)


def test_a_console_that_only_looks_changes_no_command(driving, make_drive):
    rig, alone, commands = driving(ego=CRUISE), make_drive(duration=3000, ego=CRUISE), []
    rig.host.watch(topics.CONTROL, lambda command: commands.append(command.steering_angle))
    for _ in range(5):
        assert rig.fetch("/api/settings/planner").status == 200
        rig.run(0.1)
    expected = alone.log(topics.CONTROL)
    alone.run(lambda: alone.ticks == 110)
    assert commands == [command.steering_angle for _, command in expected[-50:]]
