"""Add up the doubt that we still know our lane and are in it."""

import math

from beampilot_core import msgs
from beampilot_core.numeric import clamp, ramp

LOST = 1.0  # the doubt at which the car gives up
MOST = 1.2  # so that a lane that was lost stays so for long enough to be acted on
# s of useless pictures that lose the lane, and of good ones that make up for them. So doubt grows
# if more than about one picture in five is useless.
LOSING_TIME, RECOVERY_TIME = 1.2, 5.0
TIGHT = (0.008, 0.02)  # 1/m, over which the first halves
LINGER = 0.6  # s for which a useless picture taints the next ones, at a doubt of 1
MAX_INTERVAL = 0.2  # s that one picture can stand for
TRUSTS = (0.6, 0.2)  # at which a picture begins to add doubt, and adds the most
MISSES = (0.5, 1.0)  # m between its near lane and the remembered one, likewise
UNEASY = 0.2  # the doubt from which the car slows
LEAST_SPEED = 7.0  # m/s; any slower, and it might as well stop and say so
# m. A tyre that is this far over a line, or will be within LOOK_AHEAD seconds, has left the lane.
OVER_LINE, LOOK_AHEAD = 0.2, 0.3
FURTHER = 0.3  # m that a car which was given to us on a line may go on outward
SETTLING = 50  # steps of 50 ms in which a car that was given to us may still be drifting
DRIFTING, TELLING = 0.2, 30  # m/s outward; steps for which the alert outlasts its cause
DEPARTURE = msgs.Alert(
    "lane_departure", msgs.Alert.CRITICAL, "the car is leaving its lane", "Steer."
)


class LaneMonitor:
    """`doubt` runs from 0 to beyond `LOST`, and `speed` is the most that it allows."""

    def __init__(self) -> None:
        self._telling = 0
        self.reset()

    def reset(self) -> None:
        self.doubt, self.speed = 0.0, math.inf
        self.alerts: list[msgs.Alert] = []
        self._sure_speed, self._useless, self._taken = 0.0, 0.0, math.inf
        self._allowed, self._steps = math.inf, 0  # m over a line; since it was last excused

    def weigh(
        self, taken: float, trust: float, miss: float, speed: float, bend: float, unpainted: float
    ) -> None:
        """Take in a picture, whose near lane lies `miss` metres from where it was expected."""
        dt, self._taken = clamp(taken - self._taken, 0.0, MAX_INTERVAL), taken
        # After a bad spell, one picture that looks sure proves little.
        lingering = self._useless - dt / (LINGER * self.doubt + 1e-3)
        self._useless = useless = max(ramp(trust, *TRUSTS), ramp(abs(miss), *MISSES), lingering)
        # A lane is left sooner in a bend, and is remembered far less exactly without paint.
        haste = 1 + ramp(abs(bend), *TIGHT) + unpainted
        change = useless * haste / LOSING_TIME - (1 - useless) / RECOVERY_TIME
        self.doubt = clamp(self.doubt + change * dt, 0.0, MOST)
        if self.doubt <= UNEASY:
            self._sure_speed, self.speed = speed, math.inf
        else:
            self.speed = max(self._sure_speed * ramp(self.doubt, LOST, UNEASY), LEAST_SPEED)

    def place(self, over_line: float, outward: float, excused: bool, can_stop: bool) -> None:
        """Take in how far a tyre is over a line, and the speed at which that grows.

        The car is `excused` if it is meant to be there.
        """
        over_line += max(outward, 0.0) * LOOK_AHEAD
        self._steps = 0 if excused else self._steps + 1
        if self._steps < SETTLING:
            self._allowed = math.inf
        elif over_line <= 0.0:
            self._allowed = OVER_LINE
        else:
            self._allowed = min(self._allowed, over_line + FURTHER)
        departed = over_line > self._allowed
        # A car without pedals would be let go of, when it most needs its steering.
        # One that is still settling is not stopped either, but its driver is told.
        leaving = over_line > OVER_LINE and outward > DRIFTING and not excused
        told = not can_stop if departed else leaving
        self._telling = TELLING if told else self._telling - 1
        self.alerts = [DEPARTURE] * (self._telling > 0)
        if departed and can_stop:
            self.doubt, self._allowed = MOST, math.inf
