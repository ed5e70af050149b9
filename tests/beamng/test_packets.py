"""Both ends' parsers, fed what is malformed, short, empty, late, or of another version."""

import copy
import json
import math
import random
import socket
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_beam_bridge.link.protocol import BadPacketError
from beampilot_beam_bridge.link.reports import parse
from beampilot_core import cdr, msgs, topics
from beampilot_core.finite import is_finite

ODD = [None, True, -1, 0.5, 2**32, 1e300, 10**400, math.nan, -math.inf, "", "x" * 300, [], {}, [[]]]


def telemetry(version=1, sequence=1, speed=0.0):
    """Packed by the table in docs/beamng-protocol.md."""
    head = b"BPLT" + struct.pack("<5I", version, 7, 8, sequence, 0b100100)
    motion = struct.pack("<4d9f", 1.5, 10, 20, 30, speed, 0, 0, 1, 0, 0, 0, 0, 1)
    return head + motion + struct.pack("<7f2I", 0.25, 0.5, 0.125, 0, 0, 0.75, 9, 1, 0)


def spoil(value, chance):
    """Return a copy with one thing, at any depth, replaced or left out."""
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.1:
        return chance.choice(ODD)
    value = copy.copy(value)
    key = chance.choice(sorted(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.15:
        del value[key]
    else:
        value[key] = spoil(value[key], chance)
    return value


def test_telemetry_is_laid_out_as_documented():
    sample = parse(telemetry(speed=3.0))
    assert len(telemetry()) == 128
    assert (sample.vehicle, sample.session, sample.time) == (7, 8, 1.5)
    assert (sample.position, sample.velocity) == ((10, 20, 30), (3, 0, 0))
    assert (sample.steering, sample.steering_input, sample.wheel_angle) == (0.25, 0.5, 0.125)
    assert (sample.player, sample.damage, sample.gear) == ((0, 0, 0.75), 9, 1)


@given(st.binary(max_size=200), st.integers(0, 128), st.booleans())
def test_any_bytes_are_refused_or_finite(noise, offset, keep_length):
    good = telemetry()
    data = good[:offset] + noise + good[offset + len(noise) :]
    try:
        sample = parse(data[:128] if keep_length else data)
    except BadPacketError:
        return
    assert math.isfinite(sample.time + sum(sample.position) + sum(sample.forward) + sample.steering)


def test_bad_packets_are_counted_by_kind_and_change_nothing(make_rig):
    rig, sent = make_rig(speed=10), []
    tap(rig.game.player, sent)
    rig.drive(throttle=0.2).run(0.1)
    old = next(data for data in sent if data.startswith(b"BPLT"))
    rig.bridge.endpoint.dropped.clear()
    packets = [bytes(128), b"", old[:60], old, telemetry(), telemetry(version=2)]
    packets += [telemetry(speed=math.nan), b"{", b"[" * 60_000, b'{"protocol":9,"type":"world"}']
    states = len(rig.heard[topics.CAR_STATE])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for data in packets:
            sender.sendto(data, ("127.0.0.1", rig.bridge.endpoint.port))
    rig.run(0.1)
    counts = {"all_zero": 2, "wrong_size": 1, "reordered": 1, "other_session": 1}
    assert rig.bridge.endpoint.dropped == counts | {"wrong_version": 2, "malformed": 3}
    assert rig.bridge.health(rig.now).values["dropped: malformed"] == 3
    assert (len(rig.heard[topics.CAR_STATE]), rig.gates) == (states + 10, [])


def test_a_mod_of_another_version_is_named(make_rig):
    rig = make_rig()
    for vm in (rig.game.engine, rig.game.player):
        vm.run('require("beampilot/link").PROTOCOL = 2')
    assert rig.run(1.1).gates == ["mod_version"]
    assert "protocol 2" in rig.heard[topics.NOTICES][-1].gates[0].text


def tap(vm, sent):
    """Note what the VM's sockets send."""

    class Tapped:
        def __init__(self, real):
            self.real = real

        def __getattr__(self, name):
            return getattr(self.real, name)

        def sendto(self, data, address):
            sent.append(data)
            self.real.sendto(data, address)

    for udp in vm.sockets:
        udp.socket = Tapped(udp.socket)


@pytest.fixture
def busy_rig(make_rig):
    """A rig in which every kind of message has passed, and one of each."""
    keys = {"trip": {"distance": 60}, "fuel": {"stations": [[5, -4]]}, "actors": [{"gap": 30}]}
    rig, from_mod, to_mod = make_rig(bridge={"draw": True}, **keys), [], []
    for vm in (rig.game.engine, rig.game.player):
        tap(vm, from_mod)
    send = rig.bridge.endpoint.send
    rig.bridge.endpoint.send = lambda address, kind, **fields: (
        to_mod.append((address, {"protocol": 1, "type": kind, **fields})),
        send(address, kind, **fields),
    )
    rig.game.engine.game.hook("onNavgraphReloaded")
    rig.game.key("shift o")
    rig.drive(brake=0.3).publish(topics.BLINKER, msgs.Blinker(1))
    rig.run(1.0).publish(topics.REFUEL, msgs.Header())
    ray = msgs.RayRequest(msgs.Header(), 1, *(np.ones(size) for size in (3, 3, 1)))
    rig.publish(topics.RAY_REQUEST, ray)
    ball = msgs.Marker(msgs.Header(frame_id="map"), type=msgs.Marker.SPHERE)
    rig.publish(topics.MARKERS, msgs.MarkerArray([ball]))
    rig.run(0.1).bridge.endpoint.send = send
    reports = sorted((data for data in from_mod if data.startswith(b"{")), key=len)
    rig.from_mod = {message["type"]: message for message in map(json.loads, reports)}
    rig.to_mod = {message["type"]: (address, message) for address, message in to_mod}
    return rig


def test_no_spoiled_report_breaks_the_bridge_or_reaches_the_stack_unfit(busy_rig):
    rig, chance = busy_rig, random.Random(1)
    assert set(rig.from_mod) == {"vehicle", "world", "roads", "signals", "hits"}
    for messages in rig.heard.values():
        messages.clear()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for number in range(1500):
            message = rig.from_mod[chance.choice(sorted(rig.from_mod))]
            if message["type"] == "world":
                message["sequence"] = 10_000 + number
            sender.sendto(
                json.dumps(spoil(message, chance)).encode(), ("127.0.0.1", rig.bridge.endpoint.port)
            )
            if number % 10 == 0:
                rig.step()
    assert rig.bridge.endpoint.dropped["malformed"] > 1000
    for message in (message for messages in rig.heard.values() for message in messages):
        assert is_finite(message)
        assert cdr.encode(message)


def test_no_spoiled_message_breaks_the_mod_or_moves_the_car(busy_rig):
    rig, chance = busy_rig, random.Random(2)
    assert set(rig.to_mod) == {"command", "blinker", "refuel", "wish", "roads", "rays", "draw"}
    for number in range(1500):
        address, message = rig.to_mod[chance.choice(sorted(rig.to_mod))]
        if message["type"] == "command":  # or it would be dropped for its age alone
            message |= {"time": rig.now - 0.03, "sequence": 10**6 + number}
        data = json.dumps(spoil(message, chance)).encode()
        rig.bridge.endpoint.socket.sendto(data[: chance.choice([9000, 9000, 40])], address)
        if number % 10 == 0:
            rig.step()
            controls = rig.game.player.controls
            assert -1 <= controls.steering <= 1
            assert controls.throttle in (0, 0.5)
    assert rig.run(0.1).bridge.health(rig.now).values["dropped by the mod"] > 1000


@pytest.mark.parametrize("fault", ["none", "another port", "stale", "reordered", "another session"])
def test_the_mod_obeys_only_a_fresh_command_from_the_bridge(busy_rig, fault):
    rig = busy_rig
    rig.pilot.silent = True
    address, command = rig.run(0.02).to_mod["command"]
    command |= {"throttle": 0.9, "brake": 0, "time": rig.now - 0.02, "sequence": 10**6}
    command |= {
        "reordered": {"time": rig.now - 0.1},
        "another session": {"session": 5},
    }.get(fault, {})
    rig.run(0.3 if fault == "stale" else 0)
    command["engagement"] += 1
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        sender = stranger if fault == "another port" else rig.bridge.endpoint.socket
        sender.sendto(json.dumps(command).encode(), address)
    assert rig.run(0.06).game.player.controls.throttle == (0.9 if fault == "none" else 0)
