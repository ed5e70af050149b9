"""Measure the camera's mounting from two pictures of the road, and how the car moved between them.

The road is nearly a plane, so a homography takes one picture of it to the next. It streams out of
the point toward which the car travels, which gives pitch and yaw, and faster the lower the camera
is, which gives the height. No driving model is involved, and no lane is needed.

The earlier picture is warped by the homography of a guess, and what is left of the flow is tracked.
Each patch counts only in the directions in which it has contrast, so a solid line helps too.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import OPTICAL_FROM_BODY, Mount, rotation
from beampilot_core.pictures import cropped
from beampilot_core.warp import WIDE_ROWS, WIDE_VIEW, split_views

TOP = WIDE_ROWS.start  # the first row of the wide view that is used, 5 degrees above its horizon
LENS = cropped(WIDE_VIEW, 0, TOP, WIDE_VIEW.width, WIDE_VIEW.height - TOP)
PATCH = (15, 9)  # px
LIGHTING = (45, 25)  # px; what is as broad as this is not the road's own pattern
GRAIN = 20.0  # grey levels, beyond which contrast is squeezed
MAX_POINTS, MIN_POINTS = 120, 12
# In camera heights. Further ahead the flow is too slight to tell the road from traffic.
AHEAD, ASIDE = 20.0, 4.0
MIN_LIKENESS = 0.7  # the correlation of a patch with where it is found
TRACKING_ERROR = 0.35  # px, at best
ALIKE_PIXELS = 16  # so many neighbours share their noise, after blurring and resampling
JAGGEDNESS = 0.05  # the share of an edge's contrast that its pixels' steps give it lengthwise
PASSES = 3
CLOSE = np.array([0.01, 0.01, 0.08])  # rad, rad, and a share: a smaller step needs no further pass

# The unknowns: pitch, yaw and log height; the road's tilt to the side; and the roll, pitch and yaw
# between the pictures that the odometry does not know of. These are their spreads about the guess.
SPREADS = np.array([0.1, 0.1, 0.5, 0.03, 0.002, 0.002, 0.0003])
_NUDGE = 1e-5
_FROM_RAY = LENS.matrix @ OPTICAL_FROM_BODY
_TO_RAY = np.linalg.inv(_FROM_RAY)
# Patches go anywhere on the road, in no order. The sharpest places would all lie on the paint.
_PLACES = np.random.default_rng(0).permutation(
    np.mgrid[8 : LENS.width - 8 : 6, 5 : LENS.height - 5 : 7, 1:2].reshape(3, -1).T.astype(float)
)
_PATCH_OFFSETS = np.indices(PATCH[::-1])[::-1].reshape(2, 1, -1) - np.reshape(PATCH, (2, 1, 1)) // 2


class Travel(NamedTuple):
    """How the lens moved between two pictures, in the car's axes half-way."""

    forward: float  # m
    left: float  # m
    turn: float  # rad


class Sighting(NamedTuple):
    values: Floats  # pitch, yaw and the logarithm of the height
    std: Floats


def values_of(mount: Mount) -> Floats:
    return np.array([mount.pitch, mount.yaw, math.log(mount.height)])


def road_of(views: Pixels) -> Pixels:
    """Return the part of the views that is measured in."""
    return split_views(views)[0][1, TOP:]


def measure(
    before: Pixels, after: Pixels, travel: Travel, warped_for: Mount, guess: Floats
) -> Sighting | None:
    """Return the mounting that two of `road_of`'s pictures show, if they show one."""
    geometry = _Geometry(travel, warped_for)
    prior = np.concatenate([guess, np.zeros(len(SPREADS) - len(guess))])
    state = prior.copy()
    first, second = before.astype(np.float32), _detail(after.astype(np.float32))
    for _ in range(PASSES):
        homography = geometry.homography(state)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (LENS.width, LENS.height)
        expected = cv2.warpPerspective(first, homography, size, None, flags, cv2.BORDER_REPLICATE)
        x, y, z = geometry.car_rays(state) @ _PLACES.T
        points = _PLACES[(x < -z * AHEAD) & (abs(y) < -z * ASIDE)][:MAX_POINTS, :2]
        if len(points) < MIN_POINTS:
            return None
        points, flow, whitening = _track(second, _detail(np.asarray(expected, np.float32)), points)
        if len(points) < MIN_POINTS:
            return None
        # How each unknown would move each point, from where the guess has put it.
        nudged = [geometry.homography(state + _NUDGE * axis) for axis in np.eye(len(state))]
        moved = np.linalg.solve(homography, nudged) @ np.vstack([points.T, np.ones(len(points))])
        slopes = ((moved[:, :2] / moved[:, 2:] - points.T) / _NUDGE).T
        step, std, agreeing = _fit(whitening @ slopes, whitening @ flow[..., None], prior - state)
        state += step
        if (abs(step[:3]) < CLOSE).all():
            enough = agreeing >= max(MIN_POINTS, len(points) / 2)
            return Sighting(state[:3], std[:3]) if enough else None
    return None


class _Geometry:
    def __init__(self, travel: Travel, warped_for: Mount) -> None:
        self._travel, self._roll = travel, warped_for.roll
        self._to_camera = rotation(self._roll, warped_for.pitch, warped_for.yaw).T @ _TO_RAY

    def car_rays(self, state: Floats) -> Floats:
        """Return the matrix that takes a pixel to its ray in the car's axes."""
        matrix: Floats = rotation(self._roll, state[0], state[1]) @ self._to_camera
        return matrix

    def homography(self, state: Floats) -> Floats:
        """Return the matrix that takes a pixel of the road to where it was in the first picture."""
        _, _, log_height, tilt, roll, pitch, yaw = state.tolist()
        forward, left, turn = self._travel
        half_turn = rotation(roll / 2, pitch / 2, (turn + yaw) / 2)
        down = np.array([0.0, tilt, -1.0]) / math.exp(log_height)
        shift = np.eye(3) + np.outer((forward, left, 0.0), down)
        rays = self.car_rays(state)
        return np.asarray(np.linalg.solve(rays, half_turn @ shift @ half_turn @ rays))


def _detail(luma: Floats) -> Pixels:
    """Return a picture without its lighting, which travels with the car at night."""
    detail = cv2.GaussianBlur(luma, (3, 3), 0) - cv2.blur(luma, LIGHTING)
    # Paint is far brighter than the asphalt's grain, and would drown it.
    return np.asarray(128 + 127 * detail / (abs(detail) + GRAIN), np.uint8)


def _patches(picture: Pixels, centres: Floats) -> Floats:
    u, v = (centres.T[..., None] + _PATCH_OFFSETS).astype(np.float32)
    patches = cv2.remap(picture, u, v, cv2.INTER_LINEAR).astype(np.float32)
    return np.asarray(patches - patches.mean(axis=1, keepdims=True))


def _track(after: Pixels, expected: Pixels, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the points that are found, their flow, and matrices that give it in its own errors."""
    starts = points.astype(np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        after, expected, starts, starts.copy(), None, None, PATCH, 2, until, 0, 1e-6
    )
    ours, theirs = _patches(after, points), _patches(expected, np.asarray(ends))
    likeness = (ours * theirs).sum(1) / np.sqrt((ours**2).sum(1) * (theirs**2).sum(1) + 1e-6)
    kept = (found.ravel() == 1) & (likeness > MIN_LIKENESS)
    ours, theirs = ours[kept], theirs[kept]

    # Only contrast that both pictures share locates a patch; noise has gradients too.
    first, second = _gradients(ours), _gradients(theirs)
    shared = first @ second.swapaxes(1, 2)
    strengths, directions = np.linalg.eigh((shared + shared.swapaxes(1, 2)) / 2)
    strengths = np.maximum(strengths - JAGGEDNESS * strengths[:, 1:], 1e-6)
    noise = ((ours - theirs) ** 2).mean(axis=1, keepdims=True) + 1.0
    std = np.sqrt(TRACKING_ERROR**2 + ALIKE_PIXELS * noise / strengths)
    return points[kept], (ends - starts)[kept], directions.swapaxes(1, 2) / std[..., None]


def _gradients(patches: Floats) -> Floats:
    grid = patches.reshape(-1, *PATCH[::-1])
    across, down = grid[:, 1:-1, 2:] - grid[:, 1:-1, :-2], grid[:, 2:, 1:-1] - grid[:, :-2, 1:-1]
    return np.stack([across, down], axis=1).reshape(-1, 2, (PATCH[0] - 2) * (PATCH[1] - 2)) / 2


def _fit(slopes: Floats, flow: Floats, to_prior: Floats) -> tuple[Floats, Floats, int]:
    """Return the step that explains most points, its spread, and how many it explains.

    Traffic, barriers, rain and the bonnet are outliers, which a narrowing loss shuts out.
    """
    rows, wanted = slopes.reshape(-1, len(SPREADS)), flow.ravel()
    step = np.zeros(len(SPREADS))
    for tolerance in (16.0, 8.0, 4.0, 3.0, 2.0, 2.0):
        misses = ((wanted - rows @ step) ** 2).reshape(-1, 2).sum(axis=1)
        weighted = rows.T * np.repeat((1 + misses / tolerance**2) ** -2, 2)
        covariance = np.linalg.inv(weighted @ rows + np.diag(SPREADS**-2))
        step = covariance @ (weighted @ wanted + to_prior / SPREADS**2)
    return step, np.sqrt(covariance.diagonal()), int((misses < tolerance**2).sum())
