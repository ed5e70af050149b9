"""MetaDrive's picture of the road and of those on it. Our own car is not there to be seen."""

import math
from typing import Any

import numpy as np
from panda3d.core import CullBinManager, GraphicsOutput, Mat4, Texture

from .engine import start_engine
from .figures import Figure
from .roads import Stretch

NEAR, FAR = 0.5, 1e5  # m; the sky is a box of 20 km
GROUND_TILE = 10.0  # m, after which the ground's texture repeats

Thing = tuple[str, tuple[float, float, float], float, tuple[float, float, float]]


class Pictures:
    def __init__(self, seed: int, size: tuple[int, int], fov_deg: tuple[float, float]) -> None:
        self._engine = engine = start_engine(seed, 0.01, size)
        self._seed = seed
        engine.cam.reparentTo(engine.render)
        lens = engine.cam.node().getLens()
        lens.setFov(*fov_deg)
        lens.setNearFar(NEAR, FAR)
        # Panda3D orders what it draws by addresses in memory, and then no drive would repeat.
        bins = CullBinManager.getGlobalPtr()
        bins.setBinType("opaque", bins.BT_unsorted)
        bins.addBin("sky", bins.BT_unsorted, bins.getBinSort("opaque") + 1)
        engine.sky_box.origin.setBin("sky", 0)
        self._picture = Texture()
        engine.win.addRenderTexture(self._picture, GraphicsOutput.RTMCopyRam)
        self._stretches: dict[int, Stretch] = {}
        self._figures: dict[int, Figure] = {}
        self._walked: dict[int, float] = {}

    def lay(self, number: int, parts: tuple[Any, Any, Any]) -> None:
        np.random.seed((self._seed, number))  # MetaDrive lifts each slab by chance
        self._stretches[number] = stretch = Stretch(*parts)
        stretch.construct_block(self._engine.worldNP, self._engine.physics_world)

    def lift(self, number: int) -> None:
        self._stretches.pop(number).destroy()

    def draw(self, lens: list[float], axes: list[list[float]], things: dict[int, Thing]) -> bytes:
        """Return BGR rows, from the bottom. `axes` are the camera's forward, left and up.

        A thing, under its id, is a model's name, a position, a yaw and a size.
        """
        engine, (forward, left, up) = self._engine, axes
        self._place(things)
        engine.cam.setMat(Mat4(*(-x for x in left), 0, *forward, 0, *up, 0, *lens, 1))
        engine.world_light.step(lens)
        # Both are finite, and a road may be longer.
        x, y = (GROUND_TILE * round(each / GROUND_TILE) for each in lens[:2])
        engine.terrain.origin.setPos(x, y, 0)
        engine.sky_box.origin.setPos(lens[0], lens[1], 0)
        engine.graphicsEngine.renderFrame()
        return bytes(self._picture.getRamImageAs("BGR"))

    def _place(self, things: dict[int, Thing]) -> None:
        for gone in self._figures.keys() - things.keys():
            self._figures.pop(gone).remove()
            del self._walked[gone]
        for key, (model, position, yaw, size) in things.items():
            if key not in self._figures:
                self._figures[key], self._walked[key] = Figure(self._engine, model), 0.0
            else:
                self._walked[key] += math.dist(position, self._figures[key].node.getPos())
            figure = self._figures[key]
            figure.node.setPosHprScale(position, (math.degrees(yaw), 0, 0), size)
            figure.walk(self._walked[key])
