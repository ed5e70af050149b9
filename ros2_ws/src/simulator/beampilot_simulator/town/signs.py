"""Traffic lights, each showing the state of its own movement, and stop and give-way signs."""

import functools
import math
from collections import defaultdict

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.camera.atmosphere import Atmosphere, add_glow
from beampilot_simulator.camera.index import Index
from beampilot_simulator.camera.look import Colour
from beampilot_simulator.camera.projection import SOLID, Polygons
from beampilot_simulator.camera.scenery import DULL, SHINING, Glare, Sight
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.road_graph import Entry

# From the top of a head down.
LAMPS: dict[int, Colour] = {
    TrafficSignal.RED: (40, 45, 255),
    TrafficSignal.YELLOW: (30, 200, 255),
    TrafficSignal.GO: (130, 255, 50),
}
STEEL, HOUSING, DARK_LAMP = (128, 126, 122), (30, 30, 30), (52, 52, 52)
SIGN_RED, SIGN_WHITE = (36, 32, 200), (236, 236, 236)
ARM, POLE_HEAD, SIGN = 5.4, 2.9, 2.5  # m above the road
LAMP_PITCH, LAMP_RADIUS = 0.38, 0.16  # m
_HOOD = 0.35  # the cosine of the widest angle from which a face can be read
_REACH, _WIDEST = 190.0, 8.0  # m ahead that a post is drawn, and from its foot to its arm's end
_CORNERS = 8  # of every shape, so that they can be projected together


class Post:
    """Flat shapes in the upright plane of a stop line, placed by metres left and metres up."""

    def __init__(self, foot: Floats, heading: float) -> None:
        self.foot = foot
        self.facing = np.array([math.cos(heading), math.sin(heading), 0.0])
        self.axes = np.array([[-self.facing[1], self.facing[0], 0.0], [0.0, 0.0, 1.0]])
        self.shapes: list[Floats] = []
        self.colours: list[Colour] = []
        self.painted: list[bool] = []  # whether it is on the front alone
        self.lamps: list[tuple[int, tuple[int, int], int]] = []  # shape, entry's nodes, action

    def add(self, outline: Floats, colour: Colour, painted: bool = False) -> None:
        corners = outline[np.arange(_CORNERS) * len(outline) // _CORNERS]
        self.shapes.append(self.foot + corners @ self.axes)
        self.colours.append(colour)
        self.painted.append(painted)

    @functools.cached_property
    def sides(self) -> list[tuple[Floats, Floats]]:
        """The shapes and colours of its back, and of its front; once they have all been added."""
        shapes, colours = np.array(self.shapes), np.array(self.colours, np.float64)
        plain = ~np.array(self.painted)
        return [(shapes[plain], colours[plain]), (shapes, colours)]

    def add_bar(
        self,
        left: tuple[float, float],
        up: tuple[float, float],
        colour: Colour,
        painted: bool = False,
    ) -> None:
        self.add(np.array([np.repeat(left, 2), [*up, *up[::-1]]]).T, colour, painted)

    def add_head(self, left: float, up: float, entry: Entry, turn: int) -> None:
        self.add_bar((left - 0.29, left + 0.29), (up - 0.67, up + 0.67), SIGN_WHITE)
        self.add_bar((left - 0.23, left + 0.23), (up - 0.61, up + 0.61), HOUSING)
        for place, action in enumerate(LAMPS, -1):
            # A turn's own light is an arrowhead.
            lamp = (
                _regular(3, 1.2 * LAMP_RADIUS * turn, 0.0)
                if turn
                else _regular(8, LAMP_RADIUS, 0.0)
            )
            self.lamps.append((len(self.shapes), entry.nodes, action))
            self.add(lamp + np.array([left, up - place * LAMP_PITCH]), DARK_LAMP, painted=True)

    def add_sign(self, stop: bool) -> None:
        sides, radius, turned = (8, 0.42, math.pi / 8) if stop else (3, 0.52, -math.pi / 2)
        centre = np.array([0.0, SIGN])
        layers = (
            ((1.0, SIGN_WHITE), (0.9, SIGN_RED)) if stop else ((1.0, SIGN_RED), (0.62, SIGN_WHITE))
        )
        self.add(_regular(sides, radius, turned) + centre, STEEL)
        for share, colour in layers:
            self.add(_regular(sides, share * radius, turned) + centre, colour, painted=True)
        for letter in (-0.28, -0.13, 0.02, 0.17) if stop else ():
            self.add_bar(
                (letter, letter + 0.11), (SIGN - 0.11, SIGN + 0.11), SIGN_WHITE, painted=True
            )


class Signs:
    def __init__(self, town_map: TownMap, lens: Lens, atmosphere: Atmosphere) -> None:
        self._atmosphere, self._network = atmosphere, town_map.network
        by_street = defaultdict(list)
        for entry in town_map.graph.governed:
            if not entry.links[0].u_turn:
                by_street[entry.links[0].source.street].append(entry)
        self._posts = [self._post(street, entries) for street, entries in by_street.items()]
        self._feet = np.reshape([post.foot for post in self._posts], (-1, 3))
        self._index = Index(self._feet, np.full(len(self._feet), _WIDEST), _REACH, lens)

    def _post(self, street: str, entries: list[Entry]) -> Post:
        kerb = self._network.streets[street].lanes[0]
        *end, heading = kerb.line.pose(kerb.line.length)
        post = Post(np.array(end), heading)
        post.foot -= post.axes[0] * (-1 if self._network.keep_left else 1) * (kerb.width / 2 + 0.9)
        lights = {e.links[0].turn: e for e in entries if e.links[0].light}
        post.add_bar((-0.06, 0.06), (0.0, ARM if lights else SIGN), STEEL)
        if not lights:
            post.add_sign(any(e.links[0].sign == TrafficSignal.STOP_SIGN for e in entries))
            return post
        # Each turn has a head above its lanes, and the pole repeats one for the first in line.
        places = {
            turn: float((entry.position - post.foot) @ post.axes[0]) + 0.75 * turn
            for turn, entry in lights.items()
        }
        post.add_bar((0.0, max(places.values(), key=abs)), (ARM - 0.06, ARM + 0.06), STEEL)
        for turn, entry in lights.items():
            post.add_head(places[turn], ARM, entry, turn)
        main = min(lights, key=abs)
        post.add_head(0.0, POLE_HEAD, lights[main], main)
        return post

    def look(self, view: Viewpoint) -> Sight:
        seen = self._index.in_sight(view)
        if not len(seen):
            return Sight()
        showing = {(signal.from_node, signal.to_node): signal.action for signal in view.signals}
        feet = self._feet.take(seen, axis=0)
        _, light, clear = self._atmosphere.shading(view, feet)
        sides, lit, first = [], [], 0
        for index, toward in zip(seen.tolist(), (feet - view.position).tolist(), strict=True):
            post = self._posts[index]
            front = bool(post.facing.dot(toward) > _HOOD * math.hypot(*toward))
            sides.append(post.sides[front])
            lit += [
                (first + shape, LAMPS[action])
                for shape, nodes, action in (post.lamps if front else ())
                if showing.get(nodes) == action
            ]
            first += len(sides[-1][0])
        shapes, paints = map(np.concatenate, zip(*sides, strict=True))
        counts = [len(own) for own, _ in sides]
        light, clear = light.repeat(counts)[:, None], clear.repeat(counts)[:, None]
        colours = np.full((len(shapes), 4), DULL)
        colours[:, :3] = self._atmosphere.shade(paints, light, clear)
        if not lit:
            return Sight([Polygons(shapes, colours, SOLID)])
        lamps, hues = np.array([lamp for lamp, _ in lit]), [hue for _, hue in lit]
        powers = np.sqrt(clear[lamps])  # lamps outshine fog
        colours[lamps, :3] += powers * (hues - colours[lamps, :3])
        colours[lamps, 3] = SHINING
        glares = map(self._glare, view.project(shapes[lamps]), hues, powers[:, 0].tolist())
        return Sight([Polygons(shapes, colours, SOLID)], glares=list(glares))

    def _glare(self, outline: Floats, colour: Colour, power: float) -> Glare:
        xs, ys = outline.T.tolist()
        centre = sum(xs) / _CORNERS, sum(ys) / _CORNERS
        radii = [min(2 * (max(ys) - min(ys)) + 4.0, 48.0)] * 2
        gain = power * (1.3 - min(self._atmosphere.air.ambient, 1.0))
        return Glare(*centre, lambda picture: add_glow(picture, centre, radii, colour, gain))


def _regular(sides: int, radius: float, turned: float) -> Floats:
    angles = turned + np.arange(sides) * math.tau / sides
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])
