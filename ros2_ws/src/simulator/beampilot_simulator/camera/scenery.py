"""How a place describes itself to the renderer: its ground, and what stands on that."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.projection import Polygons
from beampilot_simulator.camera.texture import Texture
from beampilot_simulator.camera.view import Viewpoint

SHINING, DULL = 0.0, 255.0  # the alpha of a lamp's own polygon, and of all else that stands
# Points (..., 3) beside a road: at stations, on sides (1 is left), and metres off its paving.
Beside = Callable[[Floats, Floats, Floats | float], Floats]


class Shadows(NamedTuple):
    """Convex outlines (n, corners, 3) on the ground, and the share of light that they take."""

    outlines: Floats
    darkness: float


class Glare(NamedTuple):
    """A lamp's halo, which is drawn over the whole picture if the lamp shows at its middle."""

    x: float  # px
    y: float
    draw: Callable[[Pixels], None]


class Sight(NamedTuple):
    """What one kind of standing thing adds to a picture."""

    solids: Sequence[Polygons] = ()
    shadows: Sequence[Shadows] = ()
    glares: Sequence[Glare] = ()


class Terrain(NamedTuple):
    """The ground that is in sight, which lies on a plain."""

    surfaces: list[Polygons]  # in their daylight colours
    hills: list[Polygons]  # which paint nothing, but hide what stands behind them
    down: Floats  # towards the plane under the car, and one over the distance to it long
    profile: Floats  # points (n, 3) of the road, from near to far
    ridge: Floats  # points (n, 3) up to which the plain rises
    texture: Texture
    unrolled: Callable[[Floats], Floats]  # from the camera's axes (rows, n, 3) into the texture


class Scenery(NamedTuple):
    terrain: Callable[[Viewpoint], Terrain]
    standing: list[Callable[[Viewpoint], Sight]]


class Setting(NamedTuple):
    """What a place is told when it is asked for its `Scenery`."""

    lens: Lens
    look: Look
    atmosphere: Atmosphere
    rng: np.random.Generator
