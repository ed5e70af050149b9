import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.msgs import TrafficSignal, TripStatus
from beampilot_core.stamps import header
from beampilot_planning.departures import Departures

GO, RED, SIGN = TrafficSignal.GO, TrafficSignal.RED, TrafficSignal.STOP_SIGN
ROUTE = msgs.Route(
    end=190.0, x=np.arange(200.0), y=np.zeros(200), from_node=np.array([1]), to_node=np.array([2])
)


@pytest.mark.parametrize(
    ("before", "after", "x", "state", "alerts"),
    [
        (RED, GO, 30, TripStatus.WAITING_FOR_SIGNAL, {"green_light"}),
        (RED, GO, 30, TripStatus.OFF, set()),  # assist may not know the lights
        (RED, GO, 120, TripStatus.PAUSED, set()),  # too far off to be what we wait for
        (RED, RED, 30, TripStatus.WAITING_FOR_SIGNAL, set()),  # though the lead goes
        (GO, GO, 30, TripStatus.WAITING_FOR_TRAFFIC, {"lead_departed"}),
        (SIGN, SIGN, 30, TripStatus.WAITING_FOR_SIGNAL, {"lead_departed"}),
    ],
)
def test_what_a_waiting_car_is_told(wired, before, after, x, state, alerts):
    node = Departures()
    notices = wired(node)[topics.NOTICES]
    node.receive(0, topics.ROUTE, ROUTE)
    for now in np.arange(0, 4, 0.05):
        stamped, changed = header(now, ""), now > 3
        light = TrafficSignal(1, 2, x, 0.0, 0.0, after if changed else before)
        lead = msgs.Lead(4.0 + changed, speed=1.0 * changed)
        node.receive(now, topics.CAR_STATE, msgs.CarState(stamped))
        node.receive(now, topics.SIGNALS, msgs.TrafficSignals(stamped, [light]))
        node.receive(now, topics.TRIP, TripStatus(stamped, 1, state, remaining=170.0))
        node.receive(now, topics.GUIDANCE, msgs.Guidance(stamped, 1, leads=[lead] * (x < 100)))
        node.watch(now)
    assert {alert.name for each in notices for alert in each.alerts} == alerts
