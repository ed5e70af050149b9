"""The shapes of cars, vans, lorries and buses."""

from typing import Literal

import numpy as np

from beampilot_simulator.camera.mesh import CORNERS, Builder, Material, Point

Kind = Literal["car", "van", "lorry", "bus"]
REAR, FRONT = -1, 1


def kind_of(length: float, height: float) -> Kind:
    """Return the kind of vehicle that fills a box of this size, in metres."""
    if height < 1.9:
        return "car"
    if length < 7.0:
        return "van"
    return "bus" if length > 9.5 and height < 3.45 else "lorry"


def build_vehicle(kind: Kind, variant: int) -> Builder:
    """Return one of any number of makes of a kind."""
    builder, rng = _Builder(), np.random.default_rng(variant)
    if kind == "car":
        _car(builder, rng)
    else:
        _box(builder, rng, kind)
    return builder


class _Builder(Builder):
    def sides(self, corners: list[Point], material: Material, lean: float = 0.0) -> None:
        """Add a face on the left and its mirror image on the right."""
        for side in (1, -1):
            self.face([(x, side * y, z) for x, y, z in corners], (0, side, lean), material)

    def shell(self, profile: list[Point], materials: list[Material], flank: Material) -> None:
        """Add a solid from its left side's outline, which runs over the top from the rear."""
        for (x0, y0, z0), (x1, y1, z1), material in zip(
            profile, profile[1:], materials, strict=False
        ):
            corners = [(x0, y0, z0), (x1, y1, z1), (x1, -y1, z1), (x0, -y0, z0)]
            self.face(corners, (z0 - z1, 0, x1 - x0), material)
        self.sides(profile, flank)

    def badge(
        self, end: int, ys: tuple[float, float], zs: tuple[float, float], material: Material
    ) -> None:
        """Add a rounded patch on one end, and its mirror image unless it spans the middle."""
        (y0, y1), (z0, z1) = ys, zs
        cut = min(y1 - y0, z1 - z0) / 4
        lower = [(y0, z0 + cut), (y0 + cut, z0), (y1 - cut, z0), (y1, z0 + cut)]
        upper = [(y1, z1 - cut), (y1 - cut, z1), (y0 + cut, z1), (y0, z1 - cut)]
        for side in (1, -1) if y0 > 0 else (1,):
            self.face([(end / 2, side * y, z) for y, z in lower + upper], (end, 0, 0), material)

    def treads(self, axles: tuple[float, ...], radius: float) -> None:
        """Add the tyres as they show from ahead and behind, under the body."""
        for x in axles:
            for end in (REAR, FRONT):
                for y in (-0.49, 0.35):
                    corners = [
                        (x, y, 0.0),
                        (x, y + 0.14, 0.0),
                        (x, y + 0.14, radius),
                        (x, y, radius),
                    ]
                    self.face(corners, (end, 0, 0), Material.RUBBER)

    def wheels(self, axles: tuple[float, ...], radius: float, aspect: float) -> None:
        """Add the wheels' sides; `aspect` is the usual height of the box over its length."""
        turn = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
        for x in axles:
            for size, material in ((radius, Material.RUBBER), (0.55 * radius, Material.METAL)):
                rim = zip(size * aspect * np.sin(turn), size * np.cos(turn), strict=True)
                self.sides([(x + dx, 0.5, radius + dz) for dx, dz in rim], material)


def _car(builder: _Builder, rng: np.random.Generator) -> None:
    paint, glass = Material.PAINT, Material.GLASS
    sill, waist, roof = rng.uniform(0.15, 0.21), rng.uniform(0.62, 0.7), rng.uniform(0.33, 0.39)
    boot = -0.35 if rng.random() < 0.5 else -0.48  # a saloon or a hatchback
    axles = (-0.3, 0.3)
    builder.treads(axles, 0.3)
    tail = [(-0.48, 0.47, sill), (-0.5, 0.5, 0.3), (-0.5, 0.5, 0.43), (-0.495, 0.48, waist - 0.05)]
    nose = [(0.22, 0.47, waist - 0.02), (0.47, 0.46, 0.54), (0.5, 0.49, 0.42), (0.5, 0.49, sill)]
    skin = [Material.TRIM, paint, Material.PANEL, *[paint] * 5]
    builder.shell([*tail, (-0.48, 0.45, waist), *nose], skin, paint)
    builder.wheels(axles, 0.22, 0.32)

    back, front = boot + 0.13, 0.04
    cabin = [(boot, 0.45, waist), (back, roof, 0.97), (back + 0.06, roof - 0.04, 1.0)]
    cabin += [(front, roof - 0.02, 0.99), (0.22, 0.46, waist - 0.02)]
    builder.shell(cabin, [paint, paint, paint, glass], paint)
    window = [(boot + 0.015, 0.385, waist + 0.035), (back - 0.01, roof - 0.04, 0.94)]
    window += [(x, -y, z) for x, y, z in reversed(window)]
    builder.face(window, (waist - 0.97, 0, back - boot), glass)
    low, high = (0.455, waist + 0.02), (roof + 0.01, 0.94)
    builder.sides([(boot + 0.07, *low), (back + 0.04, *high), (-0.1, *high), (-0.1, *low)], glass)
    builder.sides([(-0.08, *low), (-0.08, *high), (front, *high), (0.18, *low)], glass)

    lamp = waist - rng.uniform(0.05, 0.09)
    lamp_span = (lamp - rng.uniform(0.07, 0.13), lamp)
    builder.badge(REAR, (rng.uniform(0.18, 0.35), 0.475), lamp_span, Material.TAIL_LAMP)
    plate = rng.choice([0.31, 0.45])
    half_plate = rng.choice([0.09, 0.14])
    builder.badge(REAR, (-half_plate, half_plate), (plate, plate + 0.08), Material.PLATE)
    builder.badge(FRONT, (-0.24, 0.24), (0.25, 0.47), Material.TRIM)
    builder.badge(FRONT, (0.27, 0.45), (0.41, 0.5), Material.HEAD_LAMP)


def _box(builder: _Builder, rng: np.random.Generator, kind: Kind) -> None:
    paint, glass = Material.PAINT, Material.GLASS
    radius, aspect = (0.15, 0.42) if kind == "van" else (0.14, 0.3)
    sill = 0.24 if kind == "lorry" else 0.12
    axles = (-0.36, -0.26, 0.36) if kind == "lorry" else (-0.28, 0.32)
    rake = 0.17 if kind == "van" else 0.02
    builder.treads(axles, 0.26)
    profile = [(-0.5, 0.5, sill), (-0.5, 0.5, 0.96), (-0.49, 0.46, 1.0), (0.48 - rake, 0.47, 1.0)]
    profile += [(0.5 - rake, 0.49, 0.86), (0.5, 0.5, 0.5), (0.5, 0.5, sill)]
    builder.shell(profile, [paint, paint, paint, paint, glass, paint], paint)
    builder.wheels(axles, radius, aspect)

    panes = np.arange(-0.46, 0.4, 0.135) if kind == "bus" else [0.35 - rake]
    for x in panes:
        pane = [(x, 0.5, 0.52), (x, 0.5, 0.82), (x + 0.12, 0.5, 0.82), (x + 0.12, 0.5, 0.52)]
        builder.sides(pane, glass)
    if kind == "bus":
        builder.badge(REAR, (-0.42, 0.42), (0.62, 0.9), glass)
        builder.badge(REAR, (-0.3, 0.3), (0.3, 0.52), Material.PANEL)
    else:
        builder.badge(REAR, (0.015, 0.45), (sill + 0.1, 0.94), Material.PANEL)
        if kind == "van" and rng.random() < 0.7:
            builder.badge(REAR, (0.04, 0.4), (0.58, 0.86), glass)
    builder.badge(REAR, (-0.49, 0.49), (0.11, 0.2), Material.TRIM)
    builder.badge(REAR, (-0.11, 0.11), (0.21, 0.25), Material.PLATE)
    lamp = (0.2, 0.26) if kind == "lorry" else (0.28, rng.uniform(0.38, 0.48))
    builder.badge(REAR, (0.38, 0.485), lamp, Material.TAIL_LAMP)
    builder.badge(FRONT, (-0.26, 0.26), (0.25, 0.42), Material.TRIM)
    builder.badge(FRONT, (0.3, 0.46), (0.26, 0.34), Material.HEAD_LAMP)
