"""A road's scenery, laid out as the camera comes to it."""

from functools import lru_cache, partial

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.barriers import LAST_PANEL, PANEL, Barriers, Panels
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.paving import Cuts, Pavement, paved_edges
from beampilot_simulator.camera.projection import SOLID, Polygons, Role
from beampilot_simulator.camera.scenery import Scenery, Setting, Sight, Terrain
from beampilot_simulator.camera.texture import road_texture
from beampilot_simulator.camera.trees import BEHIND, Trees, Wood
from beampilot_simulator.camera.view import REACH, STRETCH, UP, Viewpoint
from beampilot_simulator.road import Road

# Metres either side of the road: of the land on a hill, and of a crest that hides what is beyond.
_HILL_SIDES = np.array([-30.0, 30.0])[:, None, None]
_CREST_SIDES = np.array([-25.0, 25.0, 25.0, -25.0])[:, None]
_CREST_DROPS = np.array([0.0, 0.0, 60.0, 60.0])[:, None]  # m


def road_scenery(road: Road, setting: Setting) -> Scenery:
    roadway = _Roadway(road, setting)
    return Scenery(roadway.terrain, [roadway.trees, roadway.barriers])


class _Roadway:
    def __init__(self, road: Road, setting: Setting) -> None:
        _, look, atmosphere, rng = setting
        self._road, self._mouths, self._edges = road, look.mouths, paved_edges(road, look.paving)
        self._pavement = Pavement(road, look, rng)
        self._texture = road_texture(self._edges, road.layout.lane_width, look.paving, rng)
        self._trees = Trees(look.roadside, atmosphere, rng)
        self._barriers = Barriers(look.roadside, atmosphere, rng)
        self._planted = lru_cache(maxsize=1)(self._plant)
        self._placed = lru_cache(maxsize=1)(self._place)

    def terrain(self, view: Viewpoint) -> Terrain:
        cuts = Cuts(self._road, view)
        # Only where the road has turned its back on the camera can it hide what lies beyond.
        turned = cuts.reaches[2] > 0
        crests, hills = (turned[1:] > turned[:-1]).nonzero()[0], []
        if len(crests):
            sides = cuts.centres[crests, None] + _CREST_SIDES * cuts.across[crests, None]
            hills.append(Polygons(sides - _CREST_DROPS * UP, sides[:, 0] * 0, SOLID, Role.HIDE))
        return Terrain(
            hills + self._pavement.in_sight(view, cuts),
            hills,
            cuts.axes[2, 3] / cuts.reaches[2, 3],
            cuts.centres,
            (cuts.centres + _HILL_SIDES * cuts.across).reshape(-1, 3),
            self._texture,
            partial(_unrolled, view, cuts),
        )

    def trees(self, view: Viewpoint) -> Sight:
        wood = self._planted(view.stretch)
        return self._trees.look(view, wood, wood.stations - view.station)

    def barriers(self, view: Viewpoint) -> Sight:
        panels = self._placed(view.stretch)
        return self._barriers.look(view, panels, panels.stations - view.station)

    def _beside(self, stations: Floats, sides: Floats, out: Floats | float) -> Floats:
        right, left = self._edges
        return self._road.points(stations, np.where(sides < 0, right, left) + sides * out)

    def _plant(self, stretch: float) -> Wood:
        end, (right, left) = stretch + STRETCH + REACH, self._edges
        wood = self._trees.plant(self._beside, stretch - BEHIND, end)
        # Inside a hairpin, what is well back from one leg may be on the other.
        middles = self._road.points(np.arange(stretch, end, 4.0), (right + left) / 2)
        gaps = np.hypot(wood.feet[:, :1] - middles[:, 0], wood.feet[:, 1:2] - middles[:, 1])
        keep = gaps.min(axis=1) > (left - right) / 2 + 0.9 * wood.setbacks
        keep &= ~in_the_way(self._mouths, wood.stations, wood.sides)
        return Wood._make(column[keep] for column in wood)

    def _place(self, stretch: float) -> Panels:
        end = stretch + STRETCH + LAST_PANEL + PANEL
        panels = self._barriers.place(self._beside, stretch, end)
        keep = ~in_the_way(self._mouths, panels.stations + PANEL / 2, panels.sides)
        return Panels._make(column[keep] for column in panels)


def _unrolled(view: Viewpoint, cuts: Cuts, points: Floats) -> Floats:
    """Return offsets and stations. Each row is measured from the cut at its own depth."""
    depths = points[:, points.shape[1] // 2, 0]
    chosen = cuts.stations[:-1].searchsorted(view.station + depths)
    axes = (cuts.axes[1::-1] @ view.orientation).transpose(1, 2, 0)
    origins = np.column_stack([-cuts.reaches[1], cuts.stations - cuts.reaches[0]])
    return np.asarray(points @ axes.take(chosen, axis=0) + origins.take(chosen, axis=0)[:, None])
