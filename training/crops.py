"""The parts of comma's two views that the model reads."""

from dataclasses import dataclass

import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.warp import ROAD_ROWS, ROAD_VIEW, WIDE_ROWS, WIDE_VIEW
from beampilot_perception.feeder import pack

CELL = 8  # px, the side of a heat map's cell
ROW_STEP = 4  # px between the rows in which curves are looked for
CURVES = 6  # the four lane lines from left to right, then the left and the right edge


@dataclass(frozen=True)
class Crop:
    name: str
    view: Lens
    top: int
    bottom: int
    curves: tuple[int, ...]  # those that are looked for in it
    arcs: tuple[float, ...]  # m along our lane's centre, to the waypoints that are looked for

    @property
    def rows(self) -> Floats:
        return np.arange(self.top + (ROW_STEP - 1) / 2, self.bottom, ROW_STEP)

    @property
    def grid(self) -> tuple[int, int]:
        return (self.bottom - self.top) // CELL, self.view.width // CELL

    @property
    def plane_rows(self) -> slice:
        """Its rows in comma's tensor, whose planes are half the size of the view."""
        return slice(self.top // 2, self.bottom // 2)


# All of the wide view but the sky; and the horizon's surroundings again, at twice the size.
NEAR = Crop(
    "near",
    WIDE_VIEW,
    WIDE_ROWS.start,
    WIDE_ROWS.stop,
    tuple(range(CURVES)),
    (10, 18, 28, 40, 54, 70, 90, 115),
)
FAR = Crop("far", ROAD_VIEW, ROAD_ROWS.start, ROAD_ROWS.stop, (1, 2), (40, 54, 70, 85, 100, 120))
CROPS = (NEAR, FAR)
HEIGHTS = [(crop.bottom - crop.top) // 2 for crop in CROPS]
PLANES_SHAPE = (6, sum(HEIGHTS), WIDE_VIEW.width // 2)


def cropped(views: Pixels) -> Pixels:
    """Return the planes of both crops, the near one on top, as a data set stores them."""
    road, wide = pack(views)
    return np.concatenate([wide[:, NEAR.plane_rows], road[:, FAR.plane_rows]], axis=1)
