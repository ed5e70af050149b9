"""The real node on each way to the buses: the Panda's driver, virtual channels and logs."""

import time
import uuid

import can
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beampilot_benches.panda_usb import COMMA_MODES, UsbPanda
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_vehicle_k7.car import links, panda_can
from beampilot_vehicle_k7.car.dbc import Frame
from beampilot_vehicle_k7.car.panda_can import PandaCan, PandaCanSettings


@pytest.fixture
def on_panda(make_rig, monkeypatch):
    """Return a rig whose node opens the Panda as it does in the car, and that Panda."""

    def make(modes=None, **chosen):
        rigs = []
        usb = UsbPanda(lambda: rigs[0].now if rigs else 0.0, **({"modes": modes} if modes else {}))
        monkeypatch.setattr(
            panda_can, "PandaBus", lambda transmit, clock: usb.bus(transmit=transmit)
        )
        rig = make_rig(lambda rig: PandaCan.open_link(rig.node, time.time()), **chosen)
        rigs.append(rig)

        speak, heard = rig.k7.speak, 0

        def through_usb():
            nonlocal heard
            sent, heard = usb.sent[heard:], len(usb.sent)
            rig.k7.hear(Frame(m.channel, m.arbitration_id, bytes(m.data)) for m in sent)
            for frame in speak():
                usb.hear(links.to_message(frame))

        rig.k7.speak = through_usb
        return rig.run(0.25), usb

    return make


def test_transmit_is_off_by_default_and_cannot_be_changed_while_running():
    assert PandaCanSettings().transmit is False
    assert PandaCanSettings.__dataclass_fields__["transmit"].metadata["fixed"]


def test_in_shadow_mode_the_panda_stays_in_no_output_and_gets_no_frame(on_panda):
    rig, usb = on_panda(transmit=False)
    assert rig.steer().gates == [] and rig.last(topics.CAR_STATE).steering_torque == 38 / 384
    assert "firmware" in rig.node.health(0.0).values
    rig.node.stop()
    assert usb.sent == [] and {value for request, value, _ in usb.requests if request == 0xDC} == {
        19
    }


def test_torque_reaches_the_car_only_while_the_panda_agrees(on_panda):
    rig, usb = on_panda()
    assert rig.steer().gates == ["controls_not_allowed"] and rig.k7.steering.torque == 0
    rig.engaged, usb.controls_allowed = False, True
    assert rig.run(0.15).steer().k7.steering.torque == 38 and usb.engaged

    usb.permits = lambda message: message.arbitration_id != 0x251
    assert rig.run(0.05).gates == ["controls_not_allowed"] and rig.k7.steering.torque == 0
    assert "blocked" in rig.last(topics.NOTICES).gates[0].text
    usb.unplug()
    assert "panda_not_ready" in rig.run(0.05).gates
    rig.node.stop()


def test_a_freeze_that_could_hide_cancel_ends_the_drive(on_panda):
    rig, usb = on_panda()
    usb.controls_allowed = True
    rig.run(0.15).steer().node.tick = lambda now: None
    del rig.press(4, 0.08).node.tick
    assert rig.run(0.5).gates == ["can_stale"] and rig.k7.steering.torque == 0
    rig.node.stop()


def test_the_panda_is_not_opened_to_transmit_on_the_clock_of_a_bag(monkeypatch):
    monkeypatch.setattr(panda_can, "PandaBus", lambda **_: pytest.fail("it was opened"))
    with pytest.raises(InputError, match="needs the wall clock"):
        PandaCan(PandaCanSettings(transmit=True)).start(0.0)


def test_firmware_without_the_cars_safety_mode_is_named(on_panda):
    rig, usb = on_panda(COMMA_MODES)
    assert rig.steer().gates == ["panda_not_ready"] and usb.sent == []
    assert "hyundaiCommunity" in rig.last(topics.NOTICES).gates[0].text
    rig.node.stop()


@pytest.mark.parametrize("interface", ["socketcan", "log"])
def test_nothing_transmits_without_the_pandas_safety_mode(interface):
    with pytest.raises(InputError, match="only receives"):
        PandaCan(PandaCanSettings(interface, transmit=True))


def test_socketcan_is_read_through_the_same_node(monkeypatch):
    opened, virtual = [], can.Bus

    def stand_in(name, interface, **more):
        opened.append((name, interface))
        return virtual(f"{tag}{name}", "virtual")

    tag = uuid.uuid4().hex
    monkeypatch.setattr(can, "Bus", stand_in)
    node, heard = PandaCan(PandaCanSettings("socketcan")), []
    with Lockstep([node]) as host, virtual(f"{tag}can1", "virtual") as steering:
        host.watch(topics.CAN_RECEIVED, heard.append)
        steering.send(links.to_message(Frame(0, 0x2B0, bytes.fromhex("90010007E1"))))
        steering.send(can.Message(arbitration_id=0x2B0, is_extended_id=True, data=bytes(5)))
        host.step()
        node._link._buses[2].shutdown()
        host.step()
        assert "bus 2 failed" in node.health(0.0).message
    assert opened == [("can0", "socketcan"), ("can1", "socketcan"), ("can2", "socketcan")]
    assert (heard[0].bus.tolist(), heard[0].data.tobytes().hex()) == ([1], "90010007e1000000")


def test_frames_that_another_program_plays_onto_socketcan_are_heard():
    link = links.VirtualLink(",".join(uuid.uuid4().hex for _ in range(3)))
    # SocketCAN marks every frame from this computer as sent, such as canplayer's on a vcan.
    played = iter([can.Message(arbitration_id=0x2B0, is_extended_id=False, is_rx=False)])
    link._buses[1].recv = lambda timeout: next(played, None)
    assert link.receive(0.0, False) == [Frame(1, 0x2B0, b"")]
    link.close()


def test_channels_that_cannot_be_opened_are_named(monkeypatch):
    def absent(*arguments, **more):
        raise OSError("No such device")

    with pytest.raises(InputError, match="must name buses 0, 1 and 2"):
        links.VirtualLink("can0")
    monkeypatch.setattr(can, "Bus", absent)
    with pytest.raises(InputError, match="cannot open socketcan channel a: No such device"):
        links.ChannelLink("socketcan", "a, b, c")


def test_a_flood_cannot_hold_a_tick_up(monkeypatch):
    monkeypatch.setattr(links, "MAX_FRAMES", 3)
    channel = ",".join(uuid.uuid4().hex for _ in range(3))
    ours, theirs = links.VirtualLink(channel), links.VirtualLink(channel)
    theirs.send([Frame(0, 1, b"")] * 5)
    assert [len(ours.receive(0.0, False)) for _ in range(3)] == [3, 2, 0]
    ours.close(), theirs.close()


LOG = """(100.000) can1 2B0#90010007E1
(100.020) can0 4F1#02006410 T
(100.020) can0 4F1#00006410 R
"""


@pytest.mark.parametrize("text", [LOG, LOG.replace("\n", "\r\n") + "\r\n", "\ufeff" + LOG])
def test_a_log_plays_in_step_and_our_own_frames_in_it_are_left_out(tmp_path, text):
    (path := tmp_path / "drive.log").write_bytes(text.encode())
    node, heard = PandaCan(PandaCanSettings("log", str(path))), []
    with Lockstep([node]) as host:
        host.watch(
            topics.CAN_RECEIVED, lambda m: heard.append((host.ticks, m.bus.tolist(), m.data[0]))
        )
        for _ in range(4):
            host.step()
    assert heard == [(0, [1], 0x90), (2, [0], 0)]
    assert node.health(0.0).message == "the CAN log has ended"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("absent.log", None, "no such file"),
        ("empty.log", "", "holds no frames"),
        ("notes.log", "not a log at all, no\n", "cannot read the CAN log"),
        ("drive.xyz", LOG, "xyz"),
    ],
)
def test_a_bad_log_is_one_clear_error(tmp_path, name, text, cause):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        links.LogLink(tmp_path / name, 0.0)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.integers(33, len(LOG)), st.binary(max_size=12))
def test_a_log_that_is_cut_or_damaged_plays_up_to_there(tmp_path, cut, noise):
    (path := tmp_path / "cut.log").write_bytes(LOG.encode()[:cut] + noise)
    link = links.LogLink(path, 0.0)
    assert link.receive(1.0, False)[0].address == 0x2B0
    assert link.receive(2.0, False) == [] and link.problem


def test_a_node_on_virtual_buses_puts_each_frame_on_its_own(make_rig):
    channel = ",".join(uuid.uuid4().hex for _ in range(3))
    car = links.VirtualLink(channel)
    rig = make_rig(
        lambda rig: PandaCan.open_link(rig.node, 0.0), interface="virtual", channel=channel
    )
    rig.spoil = car.send
    rig.steer().node.stop()
    heard = {frame[:2] for frame in car.receive(0.0, False)}
    car.close()
    assert heard == {(0, 0x340), (1, 0x340), (1, 0x4F1), (2, 0x251)}
