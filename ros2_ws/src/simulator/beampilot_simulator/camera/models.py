"""Choose the mesh that shows a road user, and bring it to that one's size."""

import math
from functools import cache, lru_cache

import numpy as np

from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.camera.figure_meshes import FIGURES, POSES, build_figure
from beampilot_simulator.camera.mesh import Model, Shape
from beampilot_simulator.camera.vehicle_meshes import Kind, build_vehicle, kind_of

_STRIDES = {VehicleBox.PEDESTRIAN: 1.5, VehicleBox.CYCLIST: 4.5}  # m
_VEHICLES: dict[int, Kind] = {
    VehicleBox.VAN: "van",
    VehicleBox.LORRY: "lorry",
    VehicleBox.BUS: "bus",
}


def model_of(body: Body, make: int) -> Model:
    size = body.length, body.width, body.height
    if body.kind not in FIGURES:
        return _sized(_VEHICLES.get(body.kind) or kind_of(body.length, body.height), make, size)
    run = body.x * math.cos(body.yaw) + body.y * math.sin(body.yaw)
    moving = body.speed and body.kind in _STRIDES
    return _sized(body.kind, int(run / _STRIDES[body.kind] * POSES) % POSES if moving else 0, size)


@lru_cache(maxsize=256)
def _sized(kind: Kind | int, variant: int, size: tuple[float, float, float]) -> Model:
    faces, normals, materials = _shape(kind, variant)
    faces, normals = faces * size, normals / size
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return Model(faces, normals, materials, (faces[:, 0] * normals).sum(axis=1))


@cache
def _shape(kind: Kind | int, variant: int) -> Shape:
    built = build_figure(kind, variant) if isinstance(kind, int) else build_vehicle(kind, variant)
    return built.shape()
