import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.stamps import header
from beampilot_planning.departures import Departures


@pytest.fixture
def wait(wired):
    """Play phases of (seconds, what differs from rest in D), and return when each alert shows."""

    def play(*phases):
        node, shown, now = Departures(), {}, 0.0
        notices = wired(node)[topics.NOTICES]
        for seconds, scene in phases:
            for _ in range(round(seconds * 20)):
                stamped, car = header(now, ""), scene.get("car", {})
                leads = (
                    [msgs.Lead(scene["gap"], speed=scene.get("speed", 0.0))]
                    if "gap" in scene
                    else []
                )
                path = msgs.Curve(np.array([0.0, scene.get("reach", 120.0)]))
                node.receive(now, topics.CAR_STATE, msgs.CarState(stamped, **car))
                node.receive(now, topics.LEADS, msgs.Leads(stamped, leads))
                node.receive(now, topics.MODEL, msgs.ModelOutput(stamped, path=path))
                node.watch(now)
                for alert in notices[-1].alerts if notices else ():
                    shown.setdefault(alert.name, []).append(now)
                now += 0.05
        return {name: (times[0], len(times) / 20) for name, times in shown.items()}

    return play


QUEUE, LEAVING, RED = {"gap": 6.0}, {"gap": 7.0, "speed": 1.0}, {"reach": 2.0}


def test_a_lead_that_moves_off_is_announced_once_a_stop_for_three_seconds(wait):
    phases = [(3, QUEUE), (4, LEAVING), (3, {"gap": 8.0}), (4, {"gap": 12.0, "speed": 2.0})]
    assert wait(*phases) == {"lead_departed": pytest.approx((3.3, 3.0), abs=0.06)}
    again = wait(*phases, (1, {"car": {"speed": 1.0}}), *phases)
    assert again["lead_departed"][1] == pytest.approx(6.0, abs=0.11)


def test_a_short_dropout_is_bridged(wait):
    assert "lead_departed" in wait((3, QUEUE), (0.3, {}), (0.5, LEAVING))


@pytest.mark.parametrize(
    "phases",
    [
        [(3, QUEUE), (2, {"gap": 6.4, "speed": 1.0})],
        [(3, QUEUE), (2, {"gap": 9.0})],
        [(3, QUEUE), (0.2, LEAVING), (2, QUEUE)],
        [(3, QUEUE), (0.6, {}), (2, LEAVING)],
        [(0.8, QUEUE), (2, LEAVING)],
        [(3, {"gap": 40.0}), (2, {"gap": 45.0, "speed": 2.0})],
        [(3, QUEUE), (2, LEAVING | {"car": {"driver_accelerating": True}})],
        [(3, QUEUE), (2, LEAVING | {"car": {"gearbox": msgs.Gearbox(msgs.Gearbox.PARK)}})],
        [(3, QUEUE), (2, LEAVING | {"car": {"speed": 0.3}})],
        [(9, {})],
        [(1, RED), (3, {})],
        [(2, RED), (0.2, {}), (2, RED)],
        [(2, RED | QUEUE), (1.4, QUEUE), (1, RED | QUEUE)],
    ],
)
def test_nothing_else_is_announced(wait, phases):
    assert wait(*phases) == {}


@pytest.mark.parametrize(("lead", "delay"), [({}, 0.3), (QUEUE, 1.5)])
def test_a_path_that_opens_is_a_green_light(wait, lead, delay):
    assert wait((2, RED | lead), (5, lead)) == {
        "green_light": pytest.approx((2 + delay, 3), abs=0.06)
    }


def test_the_lead_wins_a_tie(wait):
    assert list(wait((3, RED | QUEUE), (4, LEAVING))) == ["lead_departed"]
