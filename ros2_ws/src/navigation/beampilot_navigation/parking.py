"""How every trip ends: stop, select P or N, see the parking brake hold, and only then let go."""

import dataclasses
from collections.abc import Callable

from beampilot_core.msgs import Gearbox, TripStatus
from beampilot_navigation.driving.cruise import Cruise
from beampilot_navigation.situation import Order, Script, Situation

GENTLY = 0.6  # of the braking limit
CONFIRMATIONS, PATIENCE = 4, 5.0  # steps; s


def halt(
    latest: Callable[[], Situation], cruise: Cruise | None, last: Order, state: int, reason: str
) -> Script[None]:
    """Come to rest along the path that the car is on, still minding the traffic."""
    now = latest()
    stop = last.station + now.braking_distance(GENTLY * now.limits.decel)
    if cruise and last.path is not cruise.line.path:
        cruise = None
    while not (now := latest()).at_rest:
        if cruise:  # an overtake that is called off has no end yet, so it sets no stop for good
            order, until = cruise.step(now), cruise.pull_up(stop)
            stop = max(
                stop, min(until, order.station + now.braking_distance(GENTLY * now.limits.decel))
            )
        else:
            order, until = last, stop
        yield dataclasses.replace(order, state=state, reason=reason, stop=min(order.stop, until))


def park(latest: Callable[[], Situation], reason: str) -> Script[bool]:
    """Return whether the car confirmed that it is parked."""
    began, confirmed = latest().time, 0
    while confirmed < CONFIRMATIONS:
        if (now := latest()).time - began > PATIENCE:
            return False
        parked = now.gearbox.gear in (Gearbox.PARK, Gearbox.NEUTRAL) and now.gearbox.parking_brake
        confirmed = confirmed + 1 if parked and now.at_rest else 0
        yield Order(TripStatus.STOPPING, reason, gearbox=Gearbox(Gearbox.PARK, True))
    return True
