"""Sky, light and weather."""

import math
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.look import Air, Colour, Roadside
from beampilot_simulator.camera.view import Viewpoint

_SKY_WIDTH = 1024  # px in half a turn, after which the panorama repeats
_SKY_HEIGHT = 128
_SKY_SCALE = _SKY_WIDTH / math.pi  # px/rad
_HORIZON_ROW = _SKY_HEIGHT - 3
_BEAM_REACH = 38.0  # m at which dipped headlights are half as bright
_BEAM_SPREAD = 0.42  # rad
_SHIFT = 4  # fractional bits in the coordinates that OpenCV draws
_RAINDROPS, _ALL_RAINDROPS = 70, 8191  # in one picture, and to choose them from


class Shading(NamedTuple):
    distance: Floats  # m
    light: Floats  # 1 in full day
    clear: Floats  # the share of a surface's own light that arrives


class Atmosphere:
    """Lights and veils whatever is drawn, and supplies the sky behind it."""

    def __init__(self, air: Air, roadside: Roadside, rng: np.random.Generator) -> None:
        self.air = air
        self.tint, self.haze = np.array(air.tint), np.array(air.horizon)
        level = math.cos(air.sun_elevation)
        east, north = level * math.cos(air.sun_azimuth), level * math.sin(air.sun_azimuth)
        self.sun = np.array([east, north, math.sin(air.sun_elevation)])
        self._seed = int(rng.integers(2**32))
        self._panorama = self._paint_sky(roadside, rng)

    def transmission(self, distance: Floats) -> Floats:
        """Return the share of a surface's own light that arrives from `distance` metres."""
        share: Floats = np.exp(distance * (-3.0 / self.air.visibility))
        return share

    def brightness(self, ahead: Floats, left: Floats) -> Floats:
        """Return the light, 1 in full day, that falls on places in the camera's own axes."""
        if not self.air.headlights:
            return np.full(ahead.shape, self.air.ambient, ahead.dtype)
        bearing = left / (np.abs(ahead) + 2.0)
        beam = np.exp(-((bearing / _BEAM_SPREAD) ** 2)) / (1 + (ahead / _BEAM_REACH) ** 2)
        lit: Floats = self.air.ambient + 1.25 * self.air.headlights * beam
        return lit

    def shading(self, view: Viewpoint, points: Floats) -> Shading:
        """Return how the air and the light change what stands at map points (n, 3)."""
        ahead, left, _ = ((points - view.position) @ view.orientation).T
        distance = np.hypot(ahead, left)
        # The beams are dipped, so what stands upright catches less of them than the road.
        light = (self.brightness(ahead, left) + self.air.ambient) / 2
        return Shading(distance, light, self.transmission(distance))

    def shade(self, colours: Floats, light: Floats | float, clear: Floats | float) -> Floats:
        """Return surface colours (..., 3) as they arrive through `clear` air in `light`."""
        return np.asarray(colours * (self.tint * (light * clear)) + (1 - clear) * self.haze)

    def draw_sky(self, picture: Pixels, view: Viewpoint) -> None:
        """Fill a BGRA picture down to the level horizon."""
        lens = view.lens
        left, right = view.horizon(np.array([0.0, lens.width - 1.0])).tolist()
        rows = min(math.ceil(max(left, right) / 2) * 2 + 2, lens.height)
        if rows < 2:
            return
        slope = (right - left) / (lens.width - 1)
        yaw = math.atan2(view.orientation[1, 0], view.orientation[0, 0])
        step = _SKY_SCALE / lens.fx  # panorama pixels in one of ours
        first = (-yaw * _SKY_SCALE - step * lens.cx) % _SKY_WIDTH
        # The panorama holds no detail that a half-size picture would lose.
        to_panorama = np.array(
            [[2 * step, 0.0, first], [-2 * step * slope, 2 * step, _HORIZON_ROW - step * left]]
        )
        small = cv2.warpAffine(
            self._panorama,
            to_panorama,
            (lens.width // 2, (rows + 1) // 2),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        cv2.resize(small, (lens.width, rows), picture[:rows])

    def draw_rain(self, picture: Pixels, time: float) -> None:
        if not self.air.rain:
            return
        height, width = picture.shape[:2]
        count = round(_RAINDROPS * self.air.rain)
        # A large odd multiplier scatters neighbouring moments over the whole table.
        first = round(time * 1000) * 2654435761 % 2**32 % (_ALL_RAINDROPS - count)
        streaks = list(_fixed(self._streaks[first : first + count] * (width, height)))
        glints = np.zeros(picture.shape, np.uint8)
        cv2.polylines(glints, streaks, False, (self.haze / 12 + 8).tolist(), 1, cv2.LINE_8, _SHIFT)
        cv2.add(picture, glints, picture)

    @cached_property
    def _streaks(self) -> Floats:
        """The ends (n, 2, 2) of raindrops' streaks, as shares of the picture."""
        rng = np.random.default_rng(self._seed)
        starts = rng.random((_ALL_RAINDROPS, 2))
        # Seen from a moving car, drops fan out from a point above the road ahead.
        fall = (starts - (0.5, -0.5)) * rng.uniform(0.02, 0.06, (len(starts), 1))
        return np.stack([starts, starts + fall], axis=1)

    def _paint_sky(self, roadside: Roadside, rng: np.random.Generator) -> Pixels:
        air = self.air
        elevation = (_HORIZON_ROW - np.arange(_SKY_HEIGHT)).clip(0)[:, None] / _SKY_SCALE
        gradient = self.haze + (air.zenith - self.haze) * (1 - np.exp(-elevation / 0.16))
        sky = cv2.repeat(gradient[:, None].clip(0, 255).astype(np.uint8), 1, _SKY_WIDTH)

        # Clouds lie in a layer, so they crowd together towards the horizon.
        layer = (330 * np.sqrt(elevation[:, 0]) * 2 + rng.integers(512)).astype(np.intp) % 512
        billows = np.roll(noise(512, _SKY_WIDTH, 4, 64, 1.7)[layer], rng.integers(_SKY_WIDTH), 1)
        thinning = (elevation / 0.1).clip(0, min(3 * air.cover, 0.9)).astype(np.float32)
        cloud = (0.55 * billows + (2.4 * air.cover - 1.1)).clip(0, 1) * thinning
        cloud_colour = cv2.repeat(
            np.array([[air.cloud]]).clip(0, 255).astype(np.uint8), *cloud.shape
        )
        sky = cv2.blendLinear(sky, cloud_colour, 1 - cloud, cloud)

        # Two ranges of hills and a line of woods: distance, height and roughness.
        for distance, height, outline in (
            (1500.0, roadside.hills, noise(512, _SKY_WIDTH, 4, 128, 2.1)),
            (800.0, roadside.hills / 2, noise(512, _SKY_WIDTH, 4, 64, 1.7)),
            (380.0, 0.016 * roadside.trees, noise(512, _SKY_WIDTH, 2, 64, 1.0)),
        ):
            clear = self.transmission(np.array(distance))
            if clear > 0.01:
                tops = _HORIZON_ROW - height * _SKY_SCALE * (0.7 + 0.3 * outline[rng.integers(512)])
                ridge = np.column_stack([np.arange(_SKY_WIDTH), tops])
                corners = [(_SKY_WIDTH - 1, _SKY_HEIGHT), (0, _SKY_HEIGHT)]
                own = np.multiply(roadside.foliage, (1.2, 0.62, 0.55)) * air.ambient
                colour = (own * clear + self.haze * (1 - clear)).tolist()
                cv2.fillPoly(
                    sky, [_fixed(np.vstack([ridge, corners]))], colour, cv2.LINE_AA, _SHIFT
                )
        return np.tile(np.asarray(cv2.cvtColor(sky, cv2.COLOR_BGR2BGRA), np.uint8), (1, 2, 1))


def _fixed(pixels: Floats) -> NDArray[np.int32]:
    return np.rint(pixels * (1 << _SHIFT)).astype(np.int32, order="C")


@cache
def _halo(colour: Colour) -> Pixels:
    radius = np.hypot(*np.mgrid[-1:1:96j, -1:1:96j])[..., None]
    glow = np.exp(-4.5 * radius) * (1 - radius).clip(0) * 1.6 * colour
    return np.asarray(glow.clip(0, 255), np.uint8)


def add_glow(
    picture: Pixels, centre: Iterable[float], radii: Iterable[float], colour: Colour, gain: float
) -> None:
    """Add a lamp's halo to the picture; `centre` and `radii` are in pixels."""
    (x, y), (wide, tall), (height, width) = centre, radii, picture.shape[:2]
    left, top = int(max(x - wide, 0)), int(max(y - tall, 0))
    right, bottom = int(min(x + wide + 1, width)), int(min(y + tall + 1, height))
    if right <= left or bottom <= top:
        return
    place = np.array([(wide / 47.5, 0.0, x - wide - left), (0.0, tall / 47.5, y - tall - top)])
    size = (right - left, bottom - top)
    halo = cv2.warpAffine(_halo(colour), place, size, None, cv2.INTER_NEAREST)
    area = picture[top:bottom, left:right]
    cv2.addWeighted(area, 1.0, halo, gain, 0.0, area)
