"""The real bridge, as a scenario needs it."""

from dataclasses import dataclass

from beampilot_beam_bridge.link.udp_bridge import BridgeSettings, UdpBridge
from beampilot_benches.beamng.bench import BRIDGE_PORT
from beampilot_benches.beamng.vehicle import Build
from beampilot_core import msgs
from beampilot_core.settings import setting
from beampilot_simulator.vehicles import VEHICLES


@dataclass(frozen=True)
class BenchBridgeSettings(BridgeSettings):
    rack_known: bool = setting(
        True, fixed=True, doc="Start with each vehicle's nominal rack, as after a sweep."
    )


class BenchBridge(UdpBridge):
    """Tells the stand-in its port, so that it can take any free one and drives never collide."""

    writes = (*UdpBridge.writes, BRIDGE_PORT)
    settings: BenchBridgeSettings

    def start(self, now: float) -> None:
        super().start(now)
        for model, spec in VEHICLES.items() if self.settings.rack_known else ():
            build = Build(model, spec)
            self.racks.add(model, build.lock, build.rack)
        self.publish(BRIDGE_PORT, msgs.String(str(self.endpoint.port)))
