"""What a town's walls hide, against similar triangles."""

import math

import numpy as np
import pytest

from beampilot_core.camera import Lens, rotation
from beampilot_simulator.body import Body
from beampilot_simulator.camera import Air, Roadside
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.buildings import Buildings
from beampilot_simulator.camera.index import Index
from beampilot_simulator.camera.projection import project
from beampilot_simulator.camera.raster import paint
from beampilot_simulator.camera.skyline import unhidden
from beampilot_simulator.camera.view import Viewpoint

LENS = Lens.from_fov(320, 180, math.radians(60))
VIEW = Viewpoint(LENS, np.array([0.0, 0.0, 1.0]), np.eye(3))


def wall(x, left, right, z):
    return [(x, left, 0), (x, right, 0), (x, right, z), (x, left, z)]


# From 1 m up, a wall 20 m off covers twice its width and its 4 m above the lens at 40 m.
WALL = wall(20, 4, -4, 5)
CASES = [
    (wall(40, 7, -7, 8.5), True),
    (wall(40, 7, -7, 9.5), False),
    (wall(40, 9, 2, 3), False),
    (wall(15, 1, -1, 3), False),
    (wall(40, 90, 80, 3), True),  # far outside the picture
]


@pytest.mark.parametrize(("other", "hidden"), CASES)
def test_a_wall_hides_only_what_is_wholly_behind_it(other, hidden):
    assert unhidden(VIEW, np.array([WALL, other], float)).tolist() == [True, not hidden]


def test_a_wall_that_starts_behind_the_lens_hides_the_next_street():
    beside = [(-9, 5, 0), (40, 5, 0), (40, 5, 9), (-9, 5, 9)]
    walls = np.array([beside, wall(30, 16, 8, 9), wall(30, 4, 2, 9)], float)
    assert unhidden(VIEW, walls).tolist() == [True, False, True]


@pytest.fixture(scope="module")
def atmosphere():
    return Atmosphere(Air(), Roadside(), np.random.default_rng(0))


def drawn(atmosphere, bodies, view=VIEW):
    picture, buildings = np.zeros((180, 320, 4), np.uint8), Buildings(bodies, LENS, atmosphere)
    paint(picture, project(view, buildings.in_sight(view)))
    return picture


def test_a_building_behind_the_lens_hides_nothing(atmosphere):
    ahead, behind = (Body(0, x, 0, 0, 0, 10, 18, 11) for x in (40, -7))
    assert drawn(atmosphere, [ahead])[80, 160].all()
    assert np.array_equal(drawn(atmosphere, [ahead, behind]), drawn(atmosphere, [ahead]))
    assert not drawn(atmosphere, []).any()


@pytest.mark.parametrize("angles", [(0, 0, 0), (0.08, 0.05, 0.4), (-0.08, -0.1, 2.0)])
def test_skipping_what_is_hidden_leaves_the_picture_as_it_was(atmosphere, angles, monkeypatch):
    rng, streets = np.random.default_rng(1), np.arange(-108, 109, 24)
    bodies = [
        Body(0, x, y, 0, 0, 12, 10, 1 + 3.2 * rng.integers(2, 7)) for x in streets for y in streets
    ]
    view = Viewpoint(LENS, VIEW.position, rotation(*angles))
    skipping = drawn(atmosphere, bodies, view)
    monkeypatch.setattr(
        "beampilot_simulator.camera.buildings.unhidden",
        lambda _, walls: np.ones(len(walls), bool),
    )
    differs = (skipping != drawn(atmosphere, bodies, view)).any(axis=2)
    assert skipping.any(axis=2).mean() > 0.2
    assert differs.mean() < 0.005  # walls of less than a pixel's width


def test_the_index_misses_nothing_that_is_in_the_picture():
    rng = np.random.default_rng(2)
    centres = rng.uniform(-500, 500, (5000, 3)) * (1, 1, 0)
    index = Index(centres, np.zeros(len(centres)), 300.0, LENS)
    for x, y, yaw in rng.uniform(-200, 200, (20, 3)):
        east, north, _ = (centres - (x, y, 0)).T
        ahead = east * math.cos(yaw) + north * math.sin(yaw)
        inside = (ahead < 300) & (ahead > np.hypot(east, north) * math.cos(math.radians(29.8)))
        found = index.in_sight(Viewpoint(LENS, np.array([x, y, 1.0]), rotation(0, 0, yaw)))
        assert set(np.flatnonzero(inside)) <= set(found)
        assert len(found) < 1.05 * inside.sum() + 3
