"""MetaDrive's models of road users, each fitted into a box that is 1 m every way."""

import functools
from typing import Any

from direct.actor.Actor import Actor
from metadrive.component.vehicle.vehicle_type import vehicle_type
from metadrive.engine.asset_loader import AssetLoader
from panda3d.core import NodePath

from .car import standing

# Folder, and the degrees that turn the model to face along x.
PROPS = {"pedestrian": ("pedestrian", 90), "cone": ("traffic_cone", 0), "barrier": ("barrier", 90)}
WALK, WALK_FRAMES = "Take 001", 20.0  # the pedestrian's animation, and its frames a metre


class Figure:
    """`node` has the middle of its underside at the origin, and faces along x."""

    def __init__(self, engine: Any, model: str) -> None:
        self.node = engine.pbr_worldNP.attachNewNode(model)
        self._walker = None
        if model in vehicle_type:
            _vehicle(engine, model).instanceTo(self.node)
            return
        folder, turn = PROPS[model]
        path = AssetLoader.file_path("models", folder, "scene.gltf")
        if model == "pedestrian":
            shape = self._walker = Actor(path)
            self.walk(0.0)
        else:
            shape = engine.loader.loadModel(path)
        low, high = shape.getTightBounds()
        _fitted(shape, low, high, turn).reparentTo(self.node)

    def walk(self, distance: float) -> None:
        """Pose by the metres walked. MetaDrive goes by the wall clock, so no drive would repeat."""
        if self._walker is not None:
            self._walker.pose(WALK, 1 + distance * WALK_FRAMES % self._walker.getNumFrames(WALK))
            self._walker.update(force=True)

    def remove(self) -> None:
        if self._walker is not None:
            self._walker.cleanup()
        self.node.removeNode()


@functools.cache
def _vehicle(engine: Any, model: str) -> Any:
    vehicle, shape = standing(engine, vehicle_type[model]), NodePath(model)
    for part in vehicle.origin.getChildren():
        part.copyTo(shape)
    vehicle.detach_from_world(engine.physics_world)
    # One model's wheels have stray specks metres away, so the body alone is measured.
    (body,) = (part for part in shape.getChildren() if part.getName() != "wheel")
    low, high = body.getTightBounds(shape)
    # A scenario's width leaves out the mirrors, as MetaDrive's own does.
    low.x, high.x, low.z = -vehicle.WIDTH / 2, vehicle.WIDTH / 2, -vehicle.origin.getZ()
    return _fitted(shape, low, high, -90)


def _fitted(shape: Any, low: Any, high: Any, turn: float) -> Any:
    box, size, middle = NodePath("box"), high - low, (high + low) / 2
    box.setHprScale((turn, 0, 0), (1 / size.x, 1 / size.y, 1 / size.z))
    centred = box.attachNewNode("centred")
    centred.setPos(-middle.x, -middle.y, -low.z)
    shape.reparentTo(centred)
    return box
