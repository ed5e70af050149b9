"""The player's keys, the camera that those call for, and what the game is to tell the player."""

import math
from collections.abc import Callable

from beampilot_beam_bridge.link.reports import Press, WorldReport
from beampilot_core.msgs import DriverRequest, DriveStatus, TripStatus
from beampilot_core.trip_states import TRIP_STATES

SPEED_STEP = 5 / 3.6  # m/s
WARM_UP = 2.0  # s that the camera and the model get, after the engage key
SETTLE = 0.3  # s for the supervisor's answer to show
MAP_PATIENCE = 30.0  # s that a trip waits for the roads
MAX_TEXT = 300
SHOW_TIME = 2.0  # s


class Player:
    """The view and the interface are the player's until the engage key. That selects the driving
    camera, and engages once the gates have opened. Both go back when the stack lets go."""

    def __init__(self, request: Callable[[DriverRequest], None]) -> None:
        self._request = request
        self.status, self.trip = DriveStatus(), TripStatus()
        self.keeps_camera = False  # by the camera key
        self._boot, self._seen = -1, 0
        self._engage_by = self._trip_by = self._camera_until = -math.inf
        self._speed, self._speed_at = 0.0, -math.inf
        self._trip_changed = -math.inf

    def follow(self, now: float, status: DriveStatus | None, trip: TripStatus | None) -> None:
        self.status = status or DriveStatus()
        last, self.trip = self.trip, trip or TripStatus()
        if self.trip.trip and (self.trip.trip, self.trip.state) != (last.trip, last.state):
            self._trip_changed = now

    def take(self, now: float, world: WorldReport, speed: float) -> None:
        """Act on each press that is new. `speed` is the car's."""
        if world.boot != self._boot:
            self._boot, self._seen = world.boot, 0
        for press in world.presses:
            if press.number > self._seen:
                self._seen = press.number
                self._act(now, press, speed)

    def _act(self, now: float, press: Press, speed: float) -> None:
        key, status = press.key, self.status
        if key == "toggle":
            busy = status.state != status.OFF or status.resuming or self._on_trip
            key = "cancel" if busy or now < max(self._engage_by, self._trip_by) else "engage"
        if key == "engage":
            if status.state != status.ENGAGED and now >= self._engage_by:
                self._engage_by = now + WARM_UP
        elif key == "cancel":
            self.forget()
            self._request(DriverRequest(DriverRequest.CANCEL))
        elif key == "trip":
            self._trip_by = now + MAP_PATIENCE
        elif key == "camera":
            self.keeps_camera = not self.keeps_camera
        elif key == "speed":
            self._set_speed(now, press.value)
        elif key in ("faster", "slower"):
            # Presses can come faster than the supervisor confirms them.
            last = self._speed if now - self._speed_at < SETTLE else status.set_speed
            # On a trip it may be far above the limit, and on a first drive it is unset.
            if not last or (self._on_trip and last > self.trip.speed_limit and key == "slower"):
                last = abs(speed)
            steps = round(last / SPEED_STEP) + (1 if key == "faster" else -1)
            self._set_speed(now, max(steps, 1) * SPEED_STEP)

    def _set_speed(self, now: float, speed: float) -> None:
        self._speed, self._speed_at = speed, now
        self._request(DriverRequest(DriverRequest.SET_SPEED, speed))

    def forget(self) -> None:
        """Drop the requests that are still waiting."""
        self._engage_by = self._trip_by = -math.inf

    @property
    def _on_trip(self) -> bool:
        return self.trip.state != self.trip.OFF

    def step(self, now: float, camera_active: bool, trip_ready: bool, moving: bool) -> None:
        status = self.status
        if self._engage_by > -math.inf:
            self._camera_until = now + SETTLE
            # At the deadline the supervisor refuses, and says why.
            if (camera_active and not status.gates) or now >= self._engage_by:
                self._engage_by = -math.inf
                self._request(DriverRequest(DriverRequest.ENGAGE))
        if self._trip_by > -math.inf and (trip_ready or now >= self._trip_by):
            self._trip_by = -math.inf
            self._request(DriverRequest(DriverRequest.TRIP))
        steering = status.state == status.ENGAGED or (status.state == status.STOPPING and moving)
        if self._on_trip:
            self._camera_until = -math.inf
        # Only a camera that is in use is kept, or the last moment of a trip would call for it.
        elif (steering or status.resuming) and (camera_active or now < self._camera_until):
            self._camera_until = now + SETTLE

    def wants_camera(self, now: float, always: bool) -> bool:
        return now < self._camera_until or (always != self.keeps_camera and not self._on_trip)

    def message(self, now: float) -> str:
        """Return one line for the game to show, whenever it changes."""
        status, trip = self.status, self.trip
        if now < self._trip_by:
            text = "reading the map"
        elif alert := next((a for a in status.alerts if a.name != "trip_ended"), None):
            text = f"{alert.text}. {alert.remedy}"
        elif now - self._speed_at < SHOW_TIME:
            text = f"set to {self._speed * 3.6:.0f} km/h"
        elif self._on_trip or now - self._trip_changed < SHOW_TIME:
            text = ": ".join(filter(None, (TRIP_STATES.get(trip.state), trip.reason)))
        else:
            return ""
        return "beampilot: " + "".join(c if c.isprintable() else " " for c in text[:MAX_TEXT])
