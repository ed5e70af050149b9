"""One frame's viewpoint: what is in sight, and where it lands in the picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.camera import OPTICAL_FROM_BODY, Lens
from beampilot_core.msgs import TrafficSignal

REACH = 300.0  # m of road that is drawn
STRETCH = 40.0  # m that the camera moves before what lies ahead of it is laid out again
NEAR = 0.2  # m; what is nearer is cut off
UP = np.array([0.0, 0.0, 1.0])


class Viewpoint:
    """A lens, placed in the map, and what the traffic lights around it show.

    On a road, `stretch` is the station at which its `STRETCH` begins. What stays in its place is
    laid out from there, so a picture does not depend on those before it.
    """

    def __init__(
        self,
        lens: Lens,
        position: Floats,
        orientation: Floats,
        station: float = 0.0,
        signals: Sequence[TrafficSignal] = (),
    ) -> None:
        self.lens, self.position, self.orientation = lens, position, orientation
        self.station, self.stretch, self.signals = station, station // STRETCH * STRETCH, signals
        to_optical = OPTICAL_FROM_BODY @ orientation.T
        self.to_optical = np.concatenate([to_optical, to_optical @ -position[:, None]], axis=1)
        self.to_picture = lens.matrix @ self.to_optical

    def depth(self, points: Floats) -> Floats:
        """Return how far map points (..., 3) lie along the optical axis."""
        return np.asarray(points @ self.to_optical[2, :3] + self.to_optical[2, 3])

    def project(self, points: Floats) -> Floats:
        """Return the pixels (..., 2) of map points that are ahead."""
        seen = points.reshape(-1, 3) @ self.to_picture[:, :3].T + self.to_picture[:, 3]
        pixels: Floats = seen[:, :2] / np.maximum(seen[:, 2:], NEAR)
        return pixels.reshape(*points.shape[:-1], 2)

    def behind(self, pixels: Floats, depth: float) -> Floats:
        """Return the map points (..., 3) that show at pixels, `depth` along the optical axis."""
        lens = self.lens
        aside = ((lens.cx, lens.cy) - pixels) / (lens.fx, lens.fy) @ self.orientation[:, 1:].T
        return np.asarray(self.position + depth * (self.orientation[:, 0] + aside))

    def sees(self, points: Floats, margin: float = 0.0) -> NDArray[np.bool_]:
        """Return which map points (..., 3) are ahead and within `margin` metres of the view."""
        seen = (points - self.position) @ self.orientation
        ahead, aside = seen[..., 0], np.abs(seen[..., 1])
        return np.asarray((ahead > 1.0) & (aside < ahead * (self.lens.cx / self.lens.fx) + margin))

    def horizon(self, columns: Floats) -> Floats:
        """Return the rows of the level horizon."""
        lens, (right, down, forward) = self.lens, self.to_optical[:, 2].tolist()
        slope = -right / down * lens.fy / lens.fx
        rows: Floats = slope * columns + (lens.cy - slope * lens.cx - lens.fy * forward / down)
        return rows
