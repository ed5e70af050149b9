import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from beampilot_core import frames
from beampilot_core.camera import Lens, Mount, project, rotation
from beampilot_core.warp import ROAD_VIEW, WIDE_VIEW, Warp, close_view, source_pixels, split_views

LENS = Lens(1280, 720, 754.2, 753.9, 626.8, 368.4)


def mount_from_comma(roll, pitch, yaw):
    """comma's angles turn the level frame into the camera's, with y right and z down."""
    flip = np.diag([1, -1, -1])
    level_from_camera = flip @ Rotation.from_euler("xyz", (roll, pitch, yaw)).as_matrix().T @ flip
    roll, pitch, yaw = Rotation.from_matrix(level_from_camera).as_euler("xyz")
    return Mount(pitch=pitch, yaw=yaw, roll=roll)


@pytest.mark.parametrize(
    ("view", "angles", "first", "horizon", "last"),
    [
        (ROAD_VIEW, (0, 0, 0), (414.63, 328.97), (626.80, 368.40), (838.14, 540.22)),
        (ROAD_VIEW, (0, 0.02, -0.01), (406.20, 313.67), (619.26, 353.32), (829.12, 524.01)),
        (WIDE_VIEW, (0, 0.02, -0.01), (189.50, 98.47), (619.26, 353.32), (1037.82, 522.76)),
    ],
)
def test_the_views_are_where_openpilots_formula_puts_them(view, angles, first, horizon, last):
    pixels = source_pixels(view, LENS, mount_from_comma(*angles))
    at_horizon = [np.interp(view.cy, np.arange(256), pixels[:, 256, axis]) for axis in (0, 1)]
    found = [pixels[0, 0], at_horizon, pixels[255, 511]]
    np.testing.assert_allclose(found, [first, horizon, last], atol=0.01)


def test_distortion_agrees_with_opencv():
    lens = Lens(1280, 720, 1150, 1140, 660, 380, (-0.25, 0.03, 0.001, -0.002, 0.008))
    points = np.random.default_rng(0).uniform((8, -4, -2), (60, 4, 1), (50, 3))
    optical = np.column_stack([-points[:, 1], -points[:, 2], points[:, 0]])
    zero = np.zeros(3)
    expected, _ = cv2.projectPoints(optical, zero, zero, lens.matrix, np.array(lens.distortion))
    np.testing.assert_allclose(project(points, lens, Mount()), expected[:, 0], atol=1e-6)


def test_points_behind_or_beyond_the_lens_have_no_pixel():
    barrel = Lens(1280, 720, 1150, 1150, 640, 360, (-0.3, 0, 0, 0, 0))
    assert np.isnan(project(np.array([[-5.0, 0, 0], [1.0, 1.8, 0]]), barrel, Mount())).all()


@pytest.mark.parametrize("size", [(640, 360), (1281, 721), (3840, 2160)])
def test_a_red_spot_lands_where_a_level_camera_would_see_it(size):
    lens, mount = Lens.from_fov(*size, 1.1), Mount(pitch=0.05, yaw=-0.03)
    spot = project(np.array([20.0, 2.0, -1.2]), lens, mount)
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    cv2.circle(picture, tuple(round(c * 16) for c in spot), size[0] // 8, (0, 0, 255), -1, shift=4)
    luma, u, v = split_views(Warp(lens, mount)(picture))
    for index, (focal, horizon) in enumerate([(910, 47.6), (455, 151.8)]):
        expected = np.array([horizon + focal * 1.2 / 20, 256 - focal * 2 / 20])
        assert np.argwhere(luma[index] > 48).mean(axis=0) == pytest.approx(expected, abs=0.6)
        row, column = (expected / 2).round().astype(int)
        assert (u[index, row, column], v[index, row, column]) == (90, 240)  # BT.601's red


@pytest.mark.parametrize("channels", [3, 4])
def test_the_close_view_shows_the_road_by_the_car_and_black_below_the_picture(channels):
    lens = Lens.from_fov(1280, 720, 1.1)  # which sees down to 0.345 of the distance ahead
    spot = project(np.array([5.0, 1.0, -1.25]), lens, Mount())
    picture = np.full((720, 1280, channels), 60, np.uint8)
    cv2.circle(picture, spot.round().astype(int), 30, (255,) * channels, -1)
    close = close_view(Warp(lens, Mount())(picture))
    expected = (227.5 * 1.25 / 5 - 30, 127.5 - 227.5 / 5)
    assert np.argwhere(close > 160).mean(axis=0) == pytest.approx(expected, abs=0.3)
    assert set(close[:46, 150:250].flat) == {60}
    assert not close[50:].any()


def test_partial_views_are_the_whole_ones_where_they_are_not_grey():
    lens, mount = Lens.from_fov(960, 540, 1.2), Mount(pitch=0.04, yaw=0.02)
    picture = np.random.default_rng(0).integers(0, 256, (540, 960, 3), np.uint8)
    whole, part = (split_views(Warp(lens, mount, each)(picture)) for each in (True, False))
    for size, full, partial in zip((1, 2, 2), whole, part, strict=True):
        read = np.zeros(full.shape, bool)
        read[0, : 96 // size] = read[1, 112 // size :] = True
        assert np.mean(partial[read] == full[read]) > 0.99  # but for rounding
        assert (partial[~read] == 128).all()


def test_rotations_and_quaternions_follow_rep_103():
    expected = Rotation.from_euler("xyz", (0.1, -0.2, 0.3))
    np.testing.assert_allclose(rotation(0.1, -0.2, 0.3), expected.as_matrix(), atol=1e-12)
    q = frames.quaternion(0.1, -0.2, 0.3)
    np.testing.assert_allclose([q.x, q.y, q.z, q.w], expected.as_quat(), atol=1e-12)
