"""Vehicles with the variety of real ones, and a record of how much of each can be seen."""

from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.mesh import Material
from beampilot_simulator.camera.projection import Polygons, Role, project
from beampilot_simulator.camera.raster import paint
from beampilot_simulator.camera.traffic import Sighting, Traffic
from beampilot_simulator.camera.view import Viewpoint
from training import textures

_BOX = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))
_REAR = np.array([(-0.5, 0.5, 1.0), (-0.5, -0.5, 0.0)])
_VISIBLE = 0.3  # the share of a vehicle that must show, for it to count as seen


class DressedTraffic(Traffic):
    """With `plain` it draws as the simulator does, and only keeps the record."""

    def __init__(self, atmosphere: Atmosphere, rng: Generator, plain: bool) -> None:
        super().__init__(atmosphere, rng)
        self._rng, self._plain = rng, plain
        self._drawn: dict[int, tuple[Pixels, Pixels, Pixels]] = {}
        if not plain:
            count = len(self.palettes)
            greys = rng.choice([22, 35, 60, 110, 160, 200, 240], (count, 1))
            casts = np.where(rng.random((count, 1)) < 0.3, 0.55, 0.04)
            self.palettes[:, :2] = (greys * np.exp(casts * rng.normal(size=(count, 3))))[:, None]
            self.palettes[:, 1:] *= np.exp(rng.normal(-0.15, 0.35, (count, len(Material) - 1, 1)))
            self.palettes[:, Material.METAL] *= rng.uniform(0.2, 1, (count, 1))

    def seen(self) -> set[int]:
        """Return the `id()` of each body that shows in the picture as it now is, and forget it."""
        drawn, self._drawn = self._drawn, {}
        return {
            key
            for key, (area, own, mask) in drawn.items()
            if np.mean((area == own).all(axis=-1)[mask > 0]) > _VISIBLE
        }

    def paint_among(
        self, layer: Pixels, view: Viewpoint, solids: list[Polygons], sightings: list[Sighting]
    ) -> None:
        """Paint the vehicles one at a time, so that each can be dressed before the next."""
        paint(layer, project(view, solids))
        hiding = [solid._replace(role=Role.HIDE) for solid in solids if solid.cover]
        for sighting in sightings:
            self._paint(layer, view, hiding, sighting)
            hiding += [sighting.faces._replace(role=Role.HIDE)] * bool(sighting.faces.cover)

    def _paint(
        self, layer: Pixels, view: Viewpoint, hiding: list[Polygons], sighting: Sighting
    ) -> None:
        body, turn, light, clear, faces = sighting
        foot, size = np.array([body.x, body.y, body.z]), (body.length, body.width, body.height)
        pixels = view.project(foot + np.vstack([_BOX, _REAR]) * size @ turn)
        left, top = corner = np.maximum(pixels.min(axis=0) - 1, 0).astype(int)
        right, bottom = np.maximum(pixels.max(axis=0) + 2, 0).astype(int)
        area = layer[top:bottom, left:right]
        if not area.size:
            return
        whole, shown = layer[top:bottom].copy(), layer[top:bottom].copy()
        paint(whole, project(view, [faces]), top)
        paint(shown, project(view, [*hiding, faces]), top)
        whole, shown = whole[:, left:right], shown[:, left:right]
        own, before = (np.ascontiguousarray(each[..., :3]) for each in (whole, area))
        mask = np.asarray(cv2.cvtColor(cv2.absdiff(own, before), cv2.COLOR_BGR2GRAY), np.uint8)
        if not mask.any():
            return
        if not self._plain and self._atmosphere.air.ambient > 0.6 and len(area) > 5:
            self._dress(own, before, mask, pixels[-2:] - corner, light * clear, body.height > 2.5)
        unhidden = (whole == shown).all(axis=-1, keepdims=True)
        whole[..., :3] = own
        area[:] = np.where(unhidden, whole, shown)
        self._drawn[id(body)] = area, whole, mask

    def _dress(
        self, area: Pixels, before: Pixels, mask: Pixels, rear: Floats, light: float, tall: bool
    ) -> None:
        """Add reflections, fittings and lettering, darken the underside, and round the outline."""
        rng, size = self._rng, area.shape[1::-1]
        own = area.copy()
        (left, top), extent = rear.min(axis=0), np.ptp(rear, axis=0)
        for _ in range(rng.integers(6)):  # bumpers, spoilers, racks and spare wheels
            half, (y, thick) = rng.uniform(0.1, 0.5), rng.uniform((0.25, 0.02), (0.8, 0.12))
            ends = ((left, top) + extent * [(0.5 - half, y), (0.5 + half, y + thick)]).astype(int)
            shade = np.multiply(textures.colour(rng, 0.05), light * rng.uniform(0.1, 1))
            cv2.rectangle(own, ends[0].tolist(), ends[1].tolist(), shade.tolist(), -1)
        kind = textures.sign if tall and rng.random() < 0.5 else textures.jumble
        part = textures.pick(rng, kind)[: rng.integers(20, 128), : rng.integers(8, 128), :3]
        glaze = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
        gloss = rng.uniform(0.05, 0.6 if tall else 0.35)
        cv2.addWeighted(own, 1 - gloss, glaze, gloss * light, 0.0, own)
        rows = (np.arange(size[1]) - top) / max(extent[1], 1.0)
        shades = np.interp(
            rows, (0, 0.45, 0.7, 0.9), rng.uniform((1, 0.7, 0.6, 0.15), (1.5, 1.2, 1, 0.7))
        )
        own = (own * shades[:, None, None].astype(np.float32)).clip(0, 255).astype(np.uint8)
        reach = 2 * int(min(extent[0], 90) * rng.uniform(0.03, 0.12)) + 1
        solid = cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY)[1]
        share = cv2.blur(solid, (reach, reach)).astype(np.float32) * (reach / 255) - 0.5 * reach
        share = share.clip(0, 1) if reach > 1 else solid / np.float32(255)
        area[:] = cv2.blendLinear(own, before, share, 1 - share)
