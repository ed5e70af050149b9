"""Each alert, from its cause in a simulated drive to its own sound."""

import dataclasses

import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot.overrides import apply_overrides
from beampilot_core import topics
from beampilot_hud.speaker import Speaker

CRUISING = {"speed": 20, "set_speed": 20}
SIGNAL = [{"at": 1, "blinker": "left"}]
QUEUE = {
    "ego": {"speed": 0, "set_speed": 10},
    "actors": [{"gap": 4, "speed": 0, "actions": [{"at": 3, "speed": 8, "accel": 2}]}],
    "events": [{"at": 0.5, "cancel": True}],
    "duration": 5.5,
}
STOPPED_CAR = {"actors": [{"gap": 55, "speed": 0}], "events": [{"at": 0.3, "cancel": True}]}
TIGHT_TURN = {
    "road": {"lanes": 8},
    "ego": {"speed": 3, "set_speed": 3},
    "events": [{"at": 1.0, "grab_wheel": 9.3}],
    "duration": 4,
}


@pytest.fixture
def listen(scenario_file):
    def make(via="", settings=(), **keys):
        if via:
            pytest.importorskip({"k7": "cantools", "beamng": "lupa"}[via])
        graph = sim_graph(scenario_file(**{"ego": CRUISING, "duration": 2} | keys), via=via)
        graph.add(Speaker, sound_card=False)
        apply_overrides(graph, None, settings)
        drive, heard = Drive(graph), {}
        drive.watch(topics.SOUND, lambda sound: heard.setdefault(sound.name, drive.now))
        return drive, heard

    return make


@pytest.mark.parametrize(
    ("sound", "keys"),
    [
        ("take_control", {"events": [{"at": 1, "stall": "model"}]}),
        ("collision", STOPPED_CAR),
        ("lane_change_waiting", {"events": SIGNAL}),
        (
            "lane_change_blocked",
            {"events": SIGNAL, "actors": [{"lane": 1, "gap": -6, "speed": 20}]},
        ),
        ("lead_departed", QUEUE),
        ("lead_departed", QUEUE | {"via": "beamng"}),
        ("steering_paused", TIGHT_TURN | {"via": "k7"}),
        ("shadow_mode", {"via": "k7", "settings": ["panda_can.transmit=false"]}),
    ],
)
def test_a_drive_raises_it(listen, sound, keys):
    drive, heard = listen(**keys)
    drive.run()
    assert sound in heard


def test_a_quiet_drive_only_chimes_as_it_engages(listen):
    drive, heard = listen()
    drive.run()
    assert list(heard) == ["engage"]


def test_a_fault_in_the_k7s_steering_unit_is_sounded(listen):
    drive, heard = listen(via="k7")
    unit = drive.simulator.k7.steering
    drive.run(lambda: setattr(unit, "fault", "worn out" * (drive.now > 1.2)))
    assert 1.2 < heard["steering_fault"] < 1.7


@pytest.mark.parametrize("via", ["", "beamng"])
def test_a_trip_announces_the_green_light_that_it_waited_for(listen, crossroads, via):
    trip = {"from": [-25, -1.6], "to": [100, -1.6]}
    drive, heard = listen(via, map=crossroads("traffic_light"), trip=trip, ego={}, duration=11)
    world, lights = drive.simulator.world, drive.simulator.world.signals
    world.signals = lambda: [
        dataclasses.replace(light, action=light.RED if drive.now < 10 else light.GO)
        for light in lights()
    ]
    drive.run()
    assert 10 < heard["green_light"] < 10.4
