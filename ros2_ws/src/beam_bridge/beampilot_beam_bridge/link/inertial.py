"""An IMU, made from the vehicle's axes and velocity.

The game has turn rates and accelerations of its own, but does not document their signs.
"""

from collections import deque

from beampilot_beam_bridge.link.telemetry import Telemetry
from beampilot_beam_bridge.link.vectors import Vector, cross, dot, minus
from beampilot_core.constants import GRAVITY

SPAN = 0.029  # s to take differences over; a soft body's nodes shake too much for less
MAX_SPAN = 0.25


class Inertial:
    def __init__(self) -> None:
        self.rates: Vector = (0.0, 0.0, 0.0)  # rad/s about forward, left and up
        self.force: Vector = (0.0, 0.0, GRAVITY)  # m/s^2 along them
        self._recent: deque[Telemetry] = deque()

    def update(self, new: Telemetry) -> None:
        recent, left = self._recent, cross(new.up, new.forward)
        while len(recent) > 1 and new.time - recent[1].time >= SPAN:
            recent.popleft()
        old = recent[0] if recent else new
        recent.append(new)
        dt = new.time - old.time
        rate = 1 / dt if 1e-4 < dt < MAX_SPAN else 0.0
        nose, roof = minus(new.forward, old.forward), minus(new.up, old.up)
        self.rates = (-dot(roof, left) * rate, -dot(nose, new.up) * rate, dot(nose, left) * rate)
        x, y, z = minus(new.velocity, old.velocity)
        half = (x * rate / 2, y * rate / 2, (z * rate + GRAVITY) / 2)
        # The change belongs to the middle of the span, and so must the axes.
        self.force = (
            dot(half, new.forward) + dot(half, old.forward),
            dot(half, left) + dot(half, cross(old.up, old.forward)),
            dot(half, new.up) + dot(half, old.up),
        )
