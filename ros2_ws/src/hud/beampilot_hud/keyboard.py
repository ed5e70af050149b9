"""Turns the window's driving keys into messages for the simulator."""

import math

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon
from beampilot_core.msgs import Keys
from beampilot_hud import keys
from beampilot_hud.readings import live
from beampilot_hud.wording import SPEED_UNITS

REPEAT = 0.1  # s between messages while a key is held
ECHO_TIME = 0.5  # s that a new set speed may take to show in the status


class Keyboard:
    def __init__(self, window: Daemon) -> None:
        self._window = window
        self._held: set[str] = set()
        self._sent = self._asked_at = -math.inf
        self._asked = 0.0  # m/s

    def press(self, now: float, key: str) -> None:
        if key in keys.HELD:
            self._held.add(key)
            self._send(now)
        elif key in keys.BUTTONS:
            self._send(now, keys.BUTTONS[key])
        elif key in keys.SPEED_STEPS and (speed := self._set_speed(now)) is not None:
            units = self._window.latest(topics.UNITS) or msgs.String("km/h")
            step, way = keys.SPEED_STEP * SPEED_UNITS[units.data], keys.SPEED_STEPS[key]
            # To the next round figure, from the whole one that the HUD shows.
            steps = round(speed / SPEED_UNITS[units.data]) / keys.SPEED_STEP
            steps = math.floor(steps) + 1 if way > 0 else math.ceil(steps) - 1
            self._asked, self._asked_at = max(steps, 0) * step, now
            self._send(now, Keys.SET_SPEED, self._asked)

    def release(self, now: float, key: str) -> None:
        if key in self._held:
            self._held.remove(key)
            self._send(now)

    def repeat(self, now: float) -> None:
        if self._held and now - self._sent >= REPEAT:
            self._send(now)

    def _set_speed(self, now: float) -> float | None:
        if now - self._asked_at < ECHO_TIME:
            return self._asked
        status, trip = live(self._window, topics.STATUS, now), live(self._window, topics.TRIP, now)
        limit = trip.speed_limit if trip and trip.state != trip.OFF else 0.0
        return min(status.set_speed, limit or math.inf) if status else None

    def _send(self, now: float, button: int = Keys.NONE, speed: float = 0.0) -> None:
        held, self._sent = self._held, now
        steer = (keys.LEFT in held) - (keys.RIGHT in held)
        message = Keys(button, speed, steer, keys.ACCELERATE in held, keys.BRAKE in held)
        self._window.publish(topics.KEYS, message)
