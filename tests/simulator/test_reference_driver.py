"""UN R157's careful and competent driver, against the regulation's own figures."""

import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph

SPEED = 60 / 3.6


@pytest.fixture
def reference(scenario_file):
    def make(actors, speed=SPEED, duration=12, **keys):
        ego = {"speed": speed, "set_speed": speed}
        path = scenario_file(duration=duration, ego=ego, actors=actors, **keys)
        return Drive(sim_graph(path, choices={"driver": "reference"}))

    return make


def braking_lead(time_gap, speed=SPEED):
    return {
        "gap": time_gap * speed,
        "speed": speed,
        "actions": [{"at": 3, "speed": 0, "accel": 9.81}],
    }


def test_it_lifts_off_after_0_4_s_and_brakes_at_0_774_g_after_1_15_s(reference):
    drive, accels = reference([braking_lead(2.3)]), {}
    drive.run(lambda: accels.update({round(drive.now, 2): drive.simulator.car.chassis.accel}))
    assert accels[3.3] == pytest.approx(0, abs=0.15)
    assert accels[4.1] == pytest.approx(-0.4, abs=0.15)
    assert accels[4.5] == pytest.approx(-3.3, abs=1.0)
    assert min(accels.values()) == pytest.approx(-7.59, abs=0.15)


@pytest.mark.parametrize("speed", [20 / 3.6, 40 / 3.6, SPEED])
def test_at_2_s_it_avoids_a_lead_that_brakes_at_1_g(reference, speed):
    assert reference([braking_lead(2.0, speed)], speed).run()["collisions"] == 0


@pytest.mark.parametrize(("gap", "crashes"), [(8, 1), (40, 0)])
def test_a_cut_in_is_avoided_only_from_far_enough(reference, gap, crashes):
    actions = [{"at": 1, "lane": 0, "over": 2.8}]
    actor = {"lane": 1, "gap": gap + 8.3, "speed": SPEED - 8.3, "actions": actions}
    assert reference([actor]).run()["collisions"] == crashes


@pytest.mark.parametrize("hidden", [False, True])
def test_it_stops_for_a_walker_only_if_it_can_see_them(reference, hidden):
    walker = {"kind": "pedestrian", "height": 1.2, "gap": 80, "offset": -5, "heading_deg": 90}
    walker |= {"speed": 1.4, "start_within": 5 / 1.4 * SPEED}
    screen = {"kind": "lorry", "gap": 49, "length": 30, "width": 4, "offset": -3.9}
    assert reference([walker, *[screen] * hidden]).run()["collisions"] == hidden


def test_it_suits_its_speed_to_an_icy_bend(reference):
    road = {"friction": 0.25, "segments": [{"length": 150}, {"length": 200, "radius": 60}]}
    summary = reference([], duration=22, road=road).run()
    assert summary["lane_departures"] == 0 and summary["distance"] > 230
