import dataclasses
from collections import defaultdict
from contextlib import ExitStack

import pytest

from beampilot_beam_bridge.link.udp_bridge import UdpBridge
from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import TICK, Daemon, every
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header


class Pilot(Daemon):
    """Takes the stack's place, and sends the command that a test has set."""

    name = "pilot"
    writes = (topics.CONTROL,)
    fields = None
    silent = False

    @every(TICK)
    def command(self, now):
        if not self.silent:
            fields = self.fields or {}
            self.publish(topics.CONTROL, msgs.ControlCommand(header(now, frames.BASE), **fields))


class Rig(Lockstep):
    """The stand-in, the mod and the bridge, with a pilot for a stack."""

    def __init__(self, bench, bridge):
        self.bench, self.bridge, self.pilot, self.car = bench, bridge, Pilot(), bench.car
        super().__init__([bench, bridge, self.pilot])
        self.heard = defaultdict(list)
        for topic in bridge.writes:
            self.watch(topic, self.heard[topic].append)

    @property
    def game(self):
        return self.bench.game

    @property
    def state(self):
        return self.heard[topics.CAR_STATE][-1]

    @property
    def gates(self):
        return [gate.name for gate in self.heard[topics.NOTICES][-1].gates if not gate.camera]

    def drive(self, gear="DRIVE", parking_brake=False, mode=msgs.ControlCommand.DRIVE, **fields):
        gearbox = msgs.Gearbox(getattr(msgs.Gearbox, gear), parking_brake)
        self.pilot.fields = {"mode": mode, "gearbox": gearbox, **fields}
        return self

    def let_go(self):
        self.pilot.fields = None
        return self

    def restart_bridge(self):
        """A bridge that remembers nothing, on the same port."""
        bridge = self.bridge
        settings = dataclasses.replace(bridge.settings, port=bridge.endpoint.port)
        wiring = bridge.outlets, bridge.steady
        bridge.stop()
        bridge.__init__(settings)
        bridge.outlets, bridge.steady = wiring
        UdpBridge.start(bridge, self.now)

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.step()
        return self


@pytest.fixture
def make_rig(scenario_file):
    """Return a rig that has run for a moment, and in which nobody presses a key unasked."""
    pytest.importorskip("lupa")
    from beampilot_benches.beamng.bench import BeamngBench, BenchSettings
    from beampilot_benches.beamng.bridge import BenchBridge, BenchBridgeSettings

    def make(speed=0.0, vehicle="sedan", bench=None, bridge=None, **keys):
        scenario = scenario_file(ego={"speed": speed, "vehicle": vehicle}, **keys)
        game = BeamngBench(BenchSettings(scenario, **bench or {}))
        game.driver.step = lambda now, driven: None
        settings = BenchBridgeSettings(**{"port": 0, "racks": "", **(bridge or {})})
        return running.enter_context(Rig(game, BenchBridge(settings))).run(0.2)

    with ExitStack() as running:
        yield make
