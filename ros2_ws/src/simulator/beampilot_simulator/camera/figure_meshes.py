"""The shapes of people, two-wheelers, cones and barriers, built in metres at their usual size."""

import math
from itertools import pairwise

import numpy as np

from beampilot_core.msgs import VehicleBox
from beampilot_simulator.camera.mesh import Builder, Material, Point
from beampilot_simulator.road_users import SIZES

POSES = 8  # in one stride, or one turn of the pedals


class _Figure(Builder):
    def __init__(self, kind: int) -> None:
        super().__init__()
        self._size = np.array(SIZES[kind])

    def limb(
        self, start: Point, end: Point, thick: tuple[float, float], material: Material,
        taper: float = 1.0, sides: int = 4,
    ) -> None:  # fmt: skip
        """Add a prism between two points. `thick` is in the plane of travel, and then across it."""
        first, last = np.array(start), np.array(end)
        axis = (last - first) / np.linalg.norm(last - first)
        across = np.array([0.0, 1.0, 0.0]) if abs(axis[1]) < 0.9 else np.array([1.0, 0.0, 0.0])
        turns = (np.arange(sides) + 0.5) * math.tau / sides
        ring = np.outer(np.cos(turns), np.cross(across, axis)) * thick[0]
        ring = (ring + np.outer(np.sin(turns), across) * thick[1]) / 2 / math.cos(math.pi / sides)
        lower, upper = (first + ring) / self._size, (last + taper * ring) / self._size
        walls = [[lower[k - 1], lower[k], upper[k], upper[k - 1]] for k in range(sides)]
        middle = (first + last) / 2 / self._size
        for corners in map(np.array, (lower, upper, *walls)):
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            normal *= np.sign(normal @ (corners[0] - middle)) / np.linalg.norm(normal)
            self.face([(x, y, z) for x, y, z in corners.tolist()], tuple(normal), material)

    def leg(self, hip: Point, knee: Point, foot: Point) -> None:
        x, y, z = foot
        self.limb((x - 0.07, y, z + 0.04), (x + 0.16, y, z + 0.04), (0.08, 0.1), Material.RUBBER)
        self.limb((x, y, z + 0.07), knee, (0.1, 0.1), Material.CLOTH, 1.3)
        self.limb(knee, hip, (0.13, 0.13), Material.CLOTH, 1.3)

    def arm(self, shoulder: Point, hand: Point) -> None:
        x, y, z = (0.14 * a + 0.86 * b for a, b in zip(shoulder, hand, strict=True))
        self.limb(hand, (x, y, z), (0.07, 0.06), Material.SKIN)
        self.limb((x, y, z), shoulder, (0.08, 0.075), Material.PANEL, 1.3)

    def trunk(self, hips: Point, neck: Point, headgear: Material) -> None:
        x, _, z = neck
        self.limb(hips, neck, (0.21, 0.34), Material.PAINT, 1.15, sides=6)
        self.limb((x, 0.0, z), (x + 0.01, 0.0, z + 0.19), (0.13, 0.11), Material.SKIN, 1.4, sides=6)
        self.limb((x, 0.0, z + 0.17), (x, 0.0, z + 0.27), (0.2, 0.17), headgear, 0.6, sides=6)

    def wheel(self, x: float, radius: float, tyre: tuple[float, float]) -> None:
        turns = np.linspace(0.0, math.tau, 11).tolist()
        inner = radius - tyre[0] / 2
        rim = [(x + inner * math.sin(turn), 0.0, radius + inner * math.cos(turn)) for turn in turns]
        for start, end in pairwise(rim):
            self.limb(start, end, tyre, Material.RUBBER)

    def lamps(self, back: Point, front: Point, size: float) -> None:
        for (x, y, z), material in ((back, Material.TAIL_LAMP), (front, Material.HEAD_LAMP)):
            turns = np.linspace(0.0, math.tau, 8, endpoint=False).tolist()
            disc = np.array([(x, y + size * math.cos(t), z + size * math.sin(t)) for t in turns])
            corners = [(a, b, c) for a, b, c in (disc / self._size).tolist()]
            self.face(corners, (math.copysign(1.0, x), 0.0, 0.0), material)


def build_figure(kind: int, pose: int) -> Builder:
    """Return one in a unit box. Pose 0 stands still."""
    figure = _Figure(kind)
    _BUILDERS[kind](figure, pose * math.tau / POSES)
    return figure


def _pedestrian(figure: _Figure, phase: float) -> None:
    for side in (1, -1):
        swing = 0.26 * side * math.sin(phase)
        y, lifted = 0.09 * side, 0.07 * max(side * math.cos(phase), 0.0) * bool(phase)
        figure.leg((0.0, y, 0.92), (swing / 2 + lifted, y, 0.5), (swing, y, lifted))
        figure.arm((0.0, 0.22 * side, 1.45), (-0.7 * swing, 0.25 * side, 0.8))
    figure.trunk((0.0, 0.0, 0.88), (0.0, 0.0, 1.48), Material.TRIM)


def _cyclist(figure: _Figure, phase: float) -> None:
    for x in (-0.55, 0.55):
        figure.wheel(x, 0.35, (0.05, 0.05))
    crank, seat, stem = (-0.1, 0.0, 0.3), (-0.27, 0.0, 0.92), (0.38, 0.0, 1.0)
    tubes = [(-0.55, 0.0, 0.35), seat, crank, (-0.55, 0.0, 0.35)], [crank, stem, (0.55, 0.0, 0.35)]
    for start, end in (pair for run in (*tubes, [seat, stem]) for pair in pairwise(run)):
        figure.limb(start, end, (0.04, 0.04), Material.METAL)
    figure.limb((0.38, -0.3, 1.02), (0.38, 0.3, 1.02), (0.03, 0.03), Material.TRIM)
    for side in (1, -1):
        forward, up = 0.17 * side * math.sin(phase), 0.17 * side * math.cos(phase)
        y = 0.12 * side
        figure.leg(
            (-0.25, y, 0.98), (0.08 + up / 3, y, 0.74 + up * 0.7), (forward - 0.1, y, 0.3 + up)
        )
        figure.arm((0.02, 0.21 * side, 1.44), (0.38, 0.26 * side, 1.04))
    figure.trunk((-0.27, 0.0, 0.95), (0.04, 0.0, 1.48), Material.PLATE)
    figure.lamps((-0.45, 0.0, 0.8), (0.48, 0.0, 0.92), 0.03)


def _motorbike(figure: _Figure, phase: float) -> None:
    for x in (-0.72, 0.72):
        figure.wheel(x, 0.32, (0.13, 0.16))
    figure.limb((-0.4, 0.0, 0.42), (0.35, 0.0, 0.42), (0.4, 0.36), Material.METAL, sides=6)
    figure.limb((-0.92, 0.0, 0.78), (0.5, 0.0, 0.76), (0.14, 0.24), Material.PAINT, 1.9, sides=6)
    figure.limb((0.72, 0.0, 0.32), (0.45, 0.0, 1.02), (0.07, 0.2), Material.TRIM)
    figure.limb((0.42, -0.39, 1.02), (0.42, 0.39, 1.02), (0.04, 0.04), Material.TRIM)
    for side in (1, -1):
        figure.leg((-0.3, 0.15 * side, 0.88), (0.12, 0.26 * side, 0.74), (-0.15, 0.25 * side, 0.3))
        figure.arm((0.0, 0.22 * side, 1.2), (0.42, 0.34 * side, 1.03))
    figure.trunk((-0.35, 0.0, 0.84), (-0.02, 0.0, 1.23), Material.PLATE)
    figure.lamps((-0.93, 0.0, 0.78), (0.62, 0.0, 0.88), 0.07)


def _cone(figure: _Figure, phase: float) -> None:
    figure.limb((0.0, 0.0, 0.0), (0.0, 0.0, 0.04), (0.4, 0.4), Material.RUBBER)
    bands = (0.04, 0.29), (0.3, 0.2), (0.48, 0.135), (0.7, 0.05)
    materials = Material.WARNING, Material.PLATE, Material.WARNING
    for ((low, wide), (high, narrow)), material in zip(pairwise(bands), materials, strict=True):
        figure.limb((0.0, 0.0, low), (0.0, 0.0, high), (wide, wide), material, narrow / wide, 8)


def _barrier(figure: _Figure, phase: float) -> None:
    for y in (-0.85, 0.85):
        figure.limb((-0.2, y, 0.04), (0.2, y, 0.04), (0.08, 0.25), Material.RUBBER)
        figure.limb((0.0, y, 0.08), (0.0, y, 1.0), (0.05, 0.06), Material.METAL)
    for z in (0.4, 0.85):
        for number, (right, left) in enumerate(pairwise(np.linspace(-1.0, 1.0, 8).tolist())):
            material = Material.PLATE if number % 2 else Material.WARNING
            figure.limb((0.0, right, z), (0.0, left, z), (0.28, 0.06), material)


_BUILDERS = {
    VehicleBox.PEDESTRIAN: _pedestrian,
    VehicleBox.CYCLIST: _cyclist,
    VehicleBox.MOTORBIKE: _motorbike,
    VehicleBox.CONE: _cone,
    VehicleBox.BARRIER: _barrier,
}
FIGURES = frozenset(_BUILDERS)
