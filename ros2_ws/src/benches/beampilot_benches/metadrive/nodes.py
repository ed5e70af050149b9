"""The simulator and its camera, each with a MetaDrive process of its own."""

import math
from contextlib import ExitStack

import numpy as np

from beampilot_benches.metadrive.chassis import MetaDriveChassis
from beampilot_benches.metadrive.limits import check_playable
from beampilot_benches.metadrive.process import Guest
from beampilot_benches.metadrive.scenery import stretch, stretches_near, thing
from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_simulator.camera_nodes import LENS, Camera
from beampilot_simulator.scenario import ScenarioSettings
from beampilot_simulator.simulator import Simulator, SimulatorSettings
from beampilot_simulator.worlds import make_world

FOV_DEG = tuple(
    math.degrees(2 * math.atan(pixels / 2 / focal))
    for pixels, focal in ((LENS.width, LENS.fx), (LENS.height, LENS.fy))
)


class MetaDriveBench(Simulator):
    """Plays and scores a scenario as the simulator does, while MetaDrive moves our car."""

    def __init__(self, settings: SimulatorSettings) -> None:
        super().__init__(settings)
        check_playable(self.scenario)
        self._opened = ExitStack()

    def start(self, now: float) -> None:
        self.car.chassis = chassis = MetaDriveChassis(self.car.chassis)
        self._opened.callback(chassis.guest.close)
        super().start(now)

    def stop(self) -> None:
        with self._opened:
            super().stop()


class MetaDriveCamera(Camera):
    """Publishes MetaDrive's pictures, taken with the simulated camera's lens and mounting."""

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        self._world = make_world(self.scenario)
        self._laid: set[int] = set()
        self._opened = ExitStack()

    def start(self, now: float) -> None:
        size = LENS.width, LENS.height
        self._guest = Guest("pictures", "Pictures", self.scenario.seed, size, FOV_DEG)
        self._opened.callback(self._guest.close)
        super().start(now)

    def stop(self) -> None:
        with self._opened:
            super().stop()

    def picture(self, world: msgs.SimWorld) -> Pixels:
        lens, axes, (ego, *others) = self.viewpoint(world)
        road, guest = self._world.road, self._guest
        wanted = stretches_near(road, ego.station)
        for number in sorted(self._laid - wanted):
            guest.call("lift", number)
        for number in sorted(wanted - self._laid):
            guest.call("lay", number, tuple(stretch(road, number)))
        self._laid = wanted
        bodies = (*others, *self._world.obstacles)
        things = {body.id: thing(body, road, self.scenario.seed) for body in bodies}
        rows = guest.call("draw", lens.tolist(), (axes @ self._crookedness).T.tolist(), things)
        return np.frombuffer(rows, np.uint8).reshape(LENS.height, LENS.width, 3)[::-1].copy()
