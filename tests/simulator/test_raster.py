"""The rasteriser, against rays cast through each pixel."""

import math

import numpy as np
import pytest

from beampilot_core.camera import Lens, rotation
from beampilot_simulator.camera.compiling import compiled
from beampilot_simulator.camera.projection import SOLID, Polygons, Role, Textures, project
from beampilot_simulator.camera.raster import atlas, paint
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.solids import Surfaces

LENS = Lens.from_fov(101, 57, math.radians(90))  # odd, and no whole number of bands
VIEW = Viewpoint(LENS, np.zeros(3), np.eye(3))
RED, GREEN, BLANK = (0, 0, 200, 255), (0, 200, 0, 255), (0, 0, 0, 0)


def painted(*groups, view=VIEW):
    picture = np.zeros((57, 101, 4), np.uint8)
    paint(picture, project(view, groups))
    return picture


def board(x, half, colour, *manner):
    corners = [(x, half, -half), (x, -half, -half), (x, -half, half), (x, half, half)]
    return Polygons(np.array([corners], float), np.array([colour]), *manner)


@pytest.mark.parametrize("seed", range(6))
def test_each_pixel_shows_the_triangle_that_its_ray_meets_first(seed):
    rng = np.random.default_rng(seed)
    position, axes = rng.uniform(-5e3, 5e3, 3), rotation(*rng.uniform(-3, 3, 3))
    triangles = position + rng.uniform(-20, 20, (12, 3, 3))  # many reach behind the lens
    rows, columns = np.mgrid[:57, :101].reshape(2, -1)
    rays = np.column_stack([np.full(len(rows), 50.5), 50 - columns, 28 - rows]) / 50.5 @ axes.T
    origins, ranges = np.tile(position, (len(rays), 1)), np.full(len(rays), 99.0)
    depths = [ranges, *(Surfaces(t[None]).cast(origins, rays, ranges) for t in triangles)]
    expected = 20 * np.argmin(depths, axis=0).reshape(57, 101)

    colours = 20.0 * np.arange(1, 13)[:, None].repeat(3, axis=1)
    picture = painted(Polygons(triangles, colours, SOLID), view=Viewpoint(LENS, position, axes))
    around = np.lib.stride_tricks.sliding_window_view(expected, (3, 3))
    inside = np.ptp(around, axis=(2, 3)) == 0
    assert inside.mean() > 0.5
    assert (picture[1:-1, 1:-1, 0] == expected[1:-1, 1:-1])[inside].mean() > 0.99


@pytest.mark.parametrize(
    ("first", "depth", "seen"),
    [
        (board(10, 2, RED), 20, GREEN),
        (board(10, 2, RED, SOLID), 20, RED),
        (board(10, 2, RED, SOLID), 10, GREEN),
        (board(10, 2, RED, 0.8), 12, GREEN),
        (board(10, 2, RED, SOLID, Role.HIDE), 20, BLANK),
    ],
)
def test_only_cover_hides_what_is_drawn_later(first, depth, seen):
    assert tuple(painted(first, board(depth, 9, GREEN))[28, 50]) == seen


def test_a_shadow_falls_on_what_is_painted_and_not_on_the_sky():
    picture = painted(board(10, 2, RED), board(20, 9, (9, 9, 9, 70), 0.0, Role.SHADE))
    assert (tuple(picture[28, 50]), tuple(picture[28, 68])) == ((0, 0, 200, 70), BLANK)


def test_a_shadow_that_is_hidden_does_not_show_through():
    picture = painted(board(10, 2, RED, SOLID), board(20, 9, (9, 9, 9, 70), 0.0, Role.SHADE))
    assert tuple(picture[28, 50]) == RED


def test_a_texture_is_seen_in_perspective_and_its_holes_hide_nothing():
    # A wall 4 m to the left, from 5 to 15 m ahead. Its halves meet 10 m ahead, 20.2 pixels left.
    corners = np.array([[(5, 4, 2), (15, 4, 2), (15, 4, -2), (5, 4, -2)]], float)
    texture = np.array([[RED, (100, 0, 0, 255)], [BLANK, BLANK]], np.uint8)
    textures = Textures(*atlas([texture]), np.full((1, 3), 0.5))
    wall = Polygons(corners, np.array([(0, 7, 0)]), SOLID, textures=textures)
    picture = painted(wall, board(30, 40, GREEN))
    assert picture[24, 29:31].tolist() == [[0, 7, 100, 255], [50, 7, 0, 255]]
    assert tuple(picture[32, 29]) == GREEN


def test_what_is_thinner_than_a_pixel_does_not_flicker():
    for shift in np.linspace(0, 0.2, 9):
        for size in ((1, 1, 0.002), (1, 0.002, 1)):
            line = board(10, 2, RED)
            line = line._replace(corners=line.corners * size + (0, shift, shift))
            assert painted(line)[..., 3].sum() > 255 * 20 / 2 * 0.9  # 20 pixels, half covered


def test_what_is_no_polygon_is_left_out():
    corners = board(10, 2, RED).corners.repeat(4, axis=0)
    corners[0, 1], corners[1, 2, 0], corners[2], corners[3, :, 2] = np.nan, np.inf, 1.0, 0.0
    assert not painted(Polygons(corners, np.full((4, 3), 200.0))).any()
    with pytest.raises(ValueError, match="cannot draw"):
        painted(Polygons(corners, np.zeros((3, 3))))


def test_a_loop_that_cannot_be_kept_still_runs_and_is_never_compiled_again():
    import numba

    double = compiled(numba.int64)(eval("lambda number: 2 * number"))  # it has no file to keep by
    assert double(4) == 8
    with pytest.raises(TypeError, match="No matching definition"):
        double(np.zeros(1))
