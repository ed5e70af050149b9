"""The life of a trip: taking the controls, pausing, and each way that it can end."""

import math

from beampilot_core import msgs
from beampilot_core.msgs import DriveStatus, TripStatus
from beampilot_navigation import parking
from beampilot_navigation.situation import Order, Script, Situation
from beampilot_navigation.trip import Services, Trip, TripError

ENGAGE_TIME = 2.0  # s that the supervisor gets to hand over the controls
BLIND = "the car's position, or that of other vehicles, is no longer known"
NO_SUPERVISOR = "the supervisor is silent"
ROLLING = 1.0  # m/s; a faster car is left with its driver until there is a route


class Dispatch:
    """`control` counts the times that the controls were asked for, as `Guidance.trip`."""

    def __init__(self) -> None:
        self.trip: Trip | None = None
        self.number = self.control = 0
        self.outcome = TripStatus.NONE
        self.order = Order(TripStatus.OFF, "no trip")
        self.in_control = False
        self._script: Script[None] | None = None
        self._asked = math.inf  # when the controls were asked for, until they are ours
        self._paused = False
        self._news: str | None = None

    def start(self, services: Services, stops: list[msgs.Point], follow: list[msgs.Point]) -> None:
        self._latest, old = services.latest, self.trip
        self.trip, self.number = Trip(services, stops, follow), self.number + 1
        self.trip.cruise = (
            old.cruise if old and old.cruise and self.order.path is old.cruise.line.path else None
        )
        self.outcome, self._paused = TripStatus.NONE, False
        if self.in_control:  # asking afresh has the supervisor forget the last trip's cancel
            self.control, self._asked = self.control + 1, self._latest().time
        if self.order.state == TripStatus.OFF:
            self.order = Order(TripStatus.PLANNING, "finding a route")
        self._script = self._run(self.trip)

    def refuse(self, reason: str) -> None:
        self.number, self.outcome = self.number + 1, TripStatus.FAILED
        self.order = Order(TripStatus.OFF, reason)

    def cancel(self) -> bool:
        if self.trip and self.outcome == TripStatus.NONE:
            self._end(TripStatus.CANCELLED, "cancelled")
        return self.trip is not None

    def pause(self) -> bool:
        if driving := self._driving():
            self._paused, self._script = True, self._wait(driving)
        return bool(driving)

    def resume(self) -> bool:
        if not (self._paused and (trip := self._driving())):
            return False
        self._paused, self._script = False, self._run(trip)
        return True

    def detour(self, station: msgs.Point) -> bool:
        if (trip := self._driving()) and trip.add_station(station) and not self._paused:
            self._script = self._run(trip)
        return bool(trip)

    def step(self, now: Situation, status: DriveStatus, game_paused: bool) -> None:
        if game_paused or status.resuming:
            self.without_pose(status, True, now.at_rest)
            return
        self._heed(status, now.time)
        # An ending is a script too, which may start within this step.
        while self._script:
            if order := next(self._script, None):
                self.order = order
                break
        if (
            self.trip
            and not self.in_control
            and (abs(now.speed) < ROLLING or self.order.state != TripStatus.PLANNING)
        ):
            self.in_control, self.control, self._asked = True, self.control + 1, now.time

    def without_pose(self, status: DriveStatus, game_paused: bool, at_rest: bool) -> None:
        if self.trip and (game_paused or status.resuming):
            self.order.state, self.order.reason = TripStatus.PAUSED, "the game is paused"
        elif self.trip and status.state == DriveStatus.OFF:
            self._close(TripStatus.FAILED, BLIND)
        elif self.trip and status.state == DriveStatus.STOPPING:
            if at_rest:
                self._close(TripStatus.FAILED, BLIND)
            else:
                self.order.state, self.order.reason = TripStatus.STOPPING, BLIND

    def status(self, header: msgs.Header) -> TripStatus:
        status = TripStatus(header, self.number, self.order.state, self.outcome, self.order.reason)
        if self.trip and self.trip.stops:
            status.goal, status.stops_left = self.trip.stops[0].point, len(self.trip.stops)
            status.remaining = self._latest().miss(status.goal)
        if self.trip and (cruise := self.trip.cruise):
            route, station = cruise.route, cruise.line.station
            status.remaining = max(route.end - station, 0.0)
            status.speed_limit = float(route.speed_limit[cruise.line.index])
            if len(turns := ((route.turns != 0) & (route.junctions > station)).nonzero()[0]):
                status.next_turn = int(route.turns[turns[0]])
                status.turn_distance = float(route.junctions[turns[0]]) - station
        return status

    def take_news(self) -> str | None:
        """Return how the trip ended, once."""
        news, self._news = self._news, None
        return news

    def _driving(self) -> Trip | None:
        return self.trip if self.in_control and self.outcome == TripStatus.NONE else None

    def _heed(self, status: DriveStatus, time: float) -> None:
        """Follow what the supervisor has decided."""
        if not self.in_control:
            return
        heard = status.trip == self.control  # and not some time ago
        if heard and status.state == DriveStatus.ENGAGED:
            self._asked = math.inf
            if status.parking:
                self.cancel()
        elif self._asked < math.inf:
            if time - self._asked > ENGAGE_TIME:
                gates = "; ".join(gate.text for gate in status.gates[:1])
                self._close(
                    TripStatus.FAILED, f"cannot take the controls: {gates or NO_SUPERVISOR}"
                )
        # A restarted supervisor may order a stop before it has heard of the trip.
        elif not heard and status.state != DriveStatus.STOPPING:
            self._close(TripStatus.FAILED, NO_SUPERVISOR)
        elif status.state == DriveStatus.OFF:
            self._close(self.outcome or TripStatus.TAKEN_OVER, status.cause)
        elif self.outcome == TripStatus.NONE:
            self._end(TripStatus.FAILED, status.cause)

    def _run(self, trip: Trip) -> Script[None]:
        if self.in_control and not (trip.cruise and self.order.path is trip.cruise.line.path):
            yield from parking.halt(
                self._latest, None, self.order, TripStatus.PLANNING, "stopping first"
            )
        try:
            yield from trip.run()
        except TripError as error:
            self._end(TripStatus.FAILED, str(error))
        else:
            self._end(TripStatus.ARRIVED, "; ".join(filter(None, ("arrived", trip.note))))

    def _wait(self, trip: Trip) -> Script[None]:
        yield from parking.halt(self._latest, trip.cruise, self.order, TripStatus.PAUSED, "paused")
        trip.cruise = None
        while True:
            yield Order(TripStatus.PAUSED, "paused")

    def _end(self, outcome: int, reason: str) -> None:
        self.outcome = outcome
        if self.trip and (self.in_control or abs(self._latest().speed) < ROLLING):
            self._script = self._park(self.trip, reason)
        else:
            self._close(outcome, reason)

    def _park(self, trip: Trip, reason: str) -> Script[None]:
        yield from parking.halt(self._latest, trip.cruise, self.order, TripStatus.STOPPING, reason)
        if (yield from parking.park(self._latest, reason)):
            self._close(self.outcome, reason)
        else:
            self._close(
                TripStatus.FAILED, f"{reason}, but the car did not confirm that it is parked"
            )

    def _close(self, outcome: int, reason: str) -> None:
        self.trip = self._script = None
        self.outcome, self.in_control, self._news = outcome, False, reason
        self.order = Order(TripStatus.OFF, reason)
