"""What real cameras and real places add to a picture, and pictures of no road at all."""

import cv2
import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Pixels
from beampilot_simulator.camera.atmosphere import add_glow
from beampilot_simulator.camera.chance import noise
from training import textures

_MOTTLE_SIZE = 512


def spoil(rng: Generator, picture: Pixels, horizon: float) -> Pixels:
    """Return the picture with a random few faults. `horizon` is its row."""
    row = int(np.clip(horizon, 1, len(picture) - 8))
    if rng.random() < 0.35:
        _dapple(rng, picture[row:])
    if rng.random() < 0.2:
        _band(rng, picture[row:])
    if rng.random() < 0.4:
        _bonnet(rng, picture, row)
    if rng.random() < 0.12:  # the dashboard, mirrored in the windscreen
        lower = picture[rng.integers(row, len(picture) - 4) :]
        cv2.addWeighted(lower, 1.0, _texture(rng, lower, 24), rng.uniform(0.05, 0.3), 0.0, lower)
    if rng.random() < 0.12:  # the sun or a lamp
        centre, radii = rng.random(2) * picture.shape[1::-1], rng.uniform(20, 200, 2)
        add_glow(picture, centre, radii, (230.0, 245.0, 255.0), rng.uniform(0.2, 0.9))
    if rng.random() < 0.06:  # a wiper, a pillar, or a game's gauges
        _clutter(rng, picture, int(rng.integers(1, 4)), 0.2)
    if rng.random() < 0.5:
        _relight(picture, 1 + rng.uniform(0.02, 0.1) * _mottle(rng, picture, rng.uniform(0.3, 4)))
    return _through_a_camera(rng, picture)


def no_road(rng: Generator, picture: Pixels) -> Pixels:
    """Return a picture of the same size that shows no road."""
    kind = rng.integers(12)
    if kind == 0:
        return np.full_like(picture, rng.choice([0, 128, 255, int(rng.integers(256))]))
    if kind == 1:
        mean, spread = rng.uniform(0, 200), rng.uniform(2, 90)
        return rng.normal(mean, spread, picture.shape).clip(0, 255).astype(np.uint8)
    if kind == 2:
        return picture[::-1].copy()
    if kind == 3:
        picture = np.asarray(cv2.resize(picture.swapaxes(0, 1), picture.shape[1::-1]), np.uint8)
    elif kind == 4:  # a wall
        picture[:] = textures.colour(rng)
        _relight(picture, 1 + rng.uniform(0, 0.3) * _mottle(rng, picture, rng.uniform(0.3, 6)))
    elif kind < 7:  # a field or a floor, with whatever is behind it
        ground = picture[rng.integers(len(picture) // 8, len(picture) // 3) :]
        ground[:] = textures.colour(rng, 0.3)
        _dapple(rng, ground)
    elif kind < 9:
        picture = _texture(rng, picture, int(rng.integers(16, 128)))
    else:
        _tilted_pattern(rng, picture)
    _clutter(rng, picture, int(rng.integers(12)), 0.3)
    return _through_a_camera(rng, picture)


def _tilted_pattern(rng: Generator, picture: Pixels) -> None:
    """Fill the picture with a board or a screen at an angle, whose edges converge as lines do."""
    kinds = (textures.chequers, textures.chequers, textures.facade, textures.sign, textures.wall)
    pattern, size = textures.pick(rng, kinds[rng.integers(len(kinds))]), picture.shape[1::-1]
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
    corners = size[0] * (square * rng.uniform(0.15, 0.6, 2) * rng.uniform(0.6, 1.4, (4, 2)))
    corners += rng.uniform(0.2, 0.8, 2) * size
    tilt = cv2.getPerspectiveTransform(
        (square + 1) * (len(pattern) / 2), corners.astype(np.float32)
    )
    cv2.warpPerspective(pattern[..., :3], tilt, size, picture, borderValue=textures.colour(rng))


def _texture(rng: Generator, area: Pixels, rows: int) -> Pixels:
    kinds = (textures.jumble, textures.facade, textures.sign, textures.wall, textures.slope)
    part = textures.pick(rng, kinds[rng.integers(len(kinds))])[:rows, :, :3]
    return np.asarray(cv2.resize(part, area.shape[1::-1]), np.uint8)


def _through_a_camera(rng: Generator, picture: Pixels) -> Pixels:
    if rng.random() < 0.5:
        grain = np.empty(picture.shape[:2], np.int8)
        cv2.setRNGSeed(int(rng.integers(2**31)))
        cv2.randn(grain, np.zeros(1), np.array([1 + 7 * rng.random() ** 3]))
        picture = np.asarray(cv2.add(picture, cv2.merge([grain] * 3), dtype=cv2.CV_8U), np.uint8)
    optics = rng.random()
    if optics < 0.7:
        soft = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 1.3))
        sharpening = rng.uniform(0.3, 1.2) if optics < 0.15 else -1.0
        cv2.addWeighted(picture, 1 + sharpening, soft, -sharpening, 0.0, picture)
    if rng.random() < 0.35:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 85))]
        packed = cv2.imencode(".jpg", picture, quality)[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8)
    return picture


def _clutter(rng: Generator, area: Pixels, count: int, size: float) -> None:
    """Scatter boxes and lines."""
    extent = np.array(area.shape[1::-1])
    for _ in range(count):
        corner = rng.random(2) * extent
        other = corner + rng.normal(0, size * extent[0], 2) * rng.random(2) ** 2
        start, end = corner.astype(int).tolist(), other.astype(int).tolist()
        if rng.random() < 0.7:
            cv2.rectangle(area, start, end, textures.colour(rng), -1)
        else:
            cv2.line(area, start, end, textures.colour(rng), int(rng.integers(1, 4)))


def _mottle(rng: Generator, area: Pixels, zoom: float) -> "cv2.typing.MatLike":
    x, y = rng.uniform(0, _MOTTLE_SIZE, 2)
    return _noise_through(np.array([[1 / zoom, 0, x], [0, 1 / zoom, y], [0, 0, 1]]), area)


def _noise_through(homography: "cv2.typing.MatLike", area: Pixels) -> "cv2.typing.MatLike":
    return cv2.warpPerspective(
        noise(_MOTTLE_SIZE, _MOTTLE_SIZE, 2, 64, 1.35),
        homography,
        area.shape[1::-1],
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_WRAP,
    )


def _relight(area: Pixels, gain: "cv2.typing.MatLike") -> None:
    gains = cv2.cvtColor(cv2.convertScaleAbs(gain, alpha=100), cv2.COLOR_GRAY2BGR)
    cv2.multiply(area, gains, area, scale=0.01)


def _dapple(rng: Generator, ground: Pixels) -> None:
    """Cast the ragged shadows of trees, or stains, in perspective."""
    across, along = rng.uniform(8, 40), rng.uniform(2000, 12000)
    x, y = rng.uniform(0, _MOTTLE_SIZE, 2)
    middle = ground.shape[1] / 2
    plane = np.array([[across, x, 6 * x - across * middle], [0, y, 6 * y + along], [0, 1, 6]])
    shade = (rng.uniform(1, 6) * (_noise_through(plane, ground) - rng.uniform(-0.6, 1.2))).clip(
        0, 1
    )
    _relight(ground, cv2.blur(1 - rng.uniform(0.2, 0.75) * shade, (3, 2)))


def _band(rng: Generator, ground: Pixels) -> None:
    """Lay a bridge's shadow, or a stretch of other paving, across the road."""
    gain = np.ones(ground.shape[:2], np.float32)
    height, width = ground.shape[:2]
    first = height * rng.random() ** 2
    last, slant = first * rng.uniform(1.1, 5), first * rng.normal(0, 0.15)
    corners = [(0, first - slant), (width, first + slant), (width, last + slant), (0, last - slant)]
    cv2.fillConvexPoly(gain, np.array(corners, np.int32), (np.exp(rng.uniform(-1.1, 0.5)),))
    _relight(ground, gain)


def _bonnet(rng: Generator, picture: Pixels, horizon: int) -> None:
    """Cover the foot of the picture with a bonnet that mirrors what is above, or a dashboard."""
    height, width = picture.shape[:2]
    top = int(horizon + (height - horizon) * rng.uniform(0.25, 0.85))
    area, gloss = picture[top:], rng.uniform(0, 0.5)
    mirrored = cv2.resize(picture[rng.integers(top) : top][::-1], area.shape[1::-1])
    if rng.random() < 0.3:
        mirrored = _texture(rng, area, 24)
    own = np.multiply(textures.colour(rng, 0.25), (1 - gloss) * rng.choice([0.2, 1.0]))
    paint = cv2.add(cv2.convertScaleAbs(mirrored, alpha=gloss), (*own, 0))
    mask, rise = np.zeros(area.shape[:2], np.uint8), int(rng.integers(10, 70))
    centre = (int(width * rng.uniform(0.35, 0.65)), rise)
    cv2.ellipse(mask, centre, (int(width * rng.uniform(0.5, 1.4)), rise), 0, 0, 360, (255,), -1)
    mask[rise:] = 255
    cv2.copyTo(paint, mask, area)
