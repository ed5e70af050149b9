"""The K7's graph: what it refuses, and a rehearsal of a simulated recording through all of it."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from beampilot.k7_graph import K7Sources, k7_graph
from beampilot.processes import processes
from beampilot_core import topics
from beampilot_core.bag import read_bag
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import seconds

ROOT = Path(__file__).parents[2]


def settings(graph, node):
    daemon = graph.named(node)
    return daemon.interface().settings(**graph.values[daemon])


def parameter_file(folder, **nodes):
    path = folder / "parameters.yaml"
    path.write_text(json.dumps({node: {"ros__parameters": v} for node, v in nodes.items()}))
    return path


def test_the_boards_own_settings_send_nothing_and_guess_no_mounting():
    graph = k7_graph(K7Sources(), ROOT / "docker/board/k7.yaml")
    assert (settings(graph, "panda_can").transmit, settings(graph, "camera").height) == (
        False,
        None,
    )
    assert 'ARGUMENTS="transmit:=false"' in (ROOT / "docker/board/launch.conf").read_text()
    assert settings(k7_graph(K7Sources(transmit=True)), "panda_can").transmit


@pytest.mark.parametrize(
    ("camera", "can", "node", "interface"),
    [
        ("board", "panda", "board_camera", "panda"),
        ("/dev/video2", "can0,can1,can2", "usb_camera", "socketcan"),
        ("/dev/v4l/by-id/usb-cam", "drive.log", "usb_camera", "log"),
        ("drive.mp4", "drive.asc", "recorded_camera", "log"),
    ],
)
def test_sources_choose_the_nodes(camera, can, node, interface):
    graph = k7_graph(K7Sources(camera, can))
    assert graph.named("camera").executable() == node
    assert settings(graph, "panda_can").interface == interface


@pytest.mark.parametrize(
    ("sources", "said"),
    [
        (K7Sources(can="drive.log", transmit=True), "transmit needs"),
        (K7Sources(can="can0,can1,can2", transmit=True), "transmit needs"),
        (K7Sources("drive.mp4", transmit=True), "transmit needs"),
        (K7Sources("drive.mp4"), "needs a CAN log"),
    ],
)
def test_a_recording_never_meets_a_live_car(sources, said):
    with pytest.raises(InputError, match=said):
        k7_graph(sources)


@pytest.mark.parametrize(
    ("node", "values"),
    [
        ("panda_can", {"transmit": True}),
        ("**", {"transmit": True}),
        ("panda_can", {"interface": "panda"}),
        ("camera", {"source": "other.mp4"}),
    ],
)
def test_no_parameter_file_can_switch_transmit_on_or_change_a_source(tmp_path, node, values):
    with pytest.raises(InputError, match="chosen by a launch argument"):
        k7_graph(K7Sources("a.mp4", "a.log"), parameter_file(tmp_path, **{node: values}))


def test_a_log_never_changes_what_is_learned_of_the_car(tmp_path):
    file = parameter_file(tmp_path, learner={"folder": "learned"})
    assert settings(k7_graph(K7Sources(), file), "learner").folder == "learned"
    assert settings(k7_graph(K7Sources(can="a.log"), file), "learner").folder == ""


@pytest.mark.parametrize("sources", [K7Sources(), K7Sources("a.mp4", "a.log")])
def test_nothing_slow_shares_the_process_that_reaches_the_car(sources):
    graph = k7_graph(sources, bag=Path("bag"))
    planned = processes(graph.values, "", False, sources.processes)
    assert [process.label for process in planned] == list(sources.processes)
    assert graph.named("panda_can") in sources.processes["control"]
    assert not any(daemon.slow for daemon in sources.processes["control"])


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Four seconds of a K7 that engages, and then enters a left-hand bend at 20 m/s."""
    folder = tmp_path_factory.mktemp("recording")
    scenario = {
        "road": {"segments": [{"length": 25}, {"length": 300, "radius": 400, "transition": 20}]},
        "ego": {"vehicle": "k7", "speed": 20, "set_speed": 20, "sensors": ["camera"]},
    }
    (folder / "bend.yaml").write_text(json.dumps(scenario))
    runpy.run_path(str(ROOT / "tools/record_k7.py"))["record"](str(folder / "bend.yaml"), 4, folder)
    return folder


def rehearse(recording, params_file, until=np.inf, **options):
    sources = K7Sources(str(recording / "video.mp4"), str(recording / "can.log"))
    graph = k7_graph(sources, params_file, **options)
    graph.set("speaker", {"sound_card": False})
    heard = {topic: [] for topic in topics.TOPICS}
    with Lockstep(graph.daemons()) as host:
        for topic in set(heard) - {topics.HUD}:
            host.watch(topic, heard[topic].append)
        while not host.daemons[0].finished and host.now < until:
            host.step()
    return heard


def test_a_rehearsal_engages_steers_into_the_bend_and_sends_nothing(recording, tmp_path):
    heard = rehearse(recording, recording / "camera.yaml", bag=tmp_path / "bag")
    stamps = [seconds(model.header.stamp) for model in heard[topics.MODEL]]
    assert stamps == pytest.approx(np.arange(80) * 0.05)
    assert heard[topics.CAR_STATE][-1].speed == pytest.approx(20, abs=0.5)
    assert heard[topics.STATUS][-1].state == heard[topics.STATUS][-1].ENGAGED
    assert heard[topics.CONTROL][-1].curvature == pytest.approx(1 / 400, rel=0.3)
    assert {sound.name for sound in heard[topics.SOUND]} >= {"shadow_mode", "engage"}
    ours = [m for _, topic, m in read_bag(tmp_path / "bag") if topic is topics.CAN_COMPUTED]
    assert len(ours) > 200
    assert not any(traffic.transmitted for traffic in ours)


def test_without_a_mounting_the_drivers_set_is_refused_by_name(recording):
    statuses = rehearse(recording, None, until=1.5)[topics.STATUS]
    assert {status.state for status in statuses} == {0}
    assert [gate.name for gate in statuses[-1].gates] == ["calibration_missing"]


@pytest.mark.parametrize(("offset", "first", "last"), [(-3.5, 0.0, 0.45), (0.3, 0.3, 0.55)])
def test_an_offset_moves_the_video_along_the_log(recording, tmp_path, offset, first, last):
    heard = rehearse(recording, parameter_file(tmp_path, camera={"offset": offset}), until=0.6)
    stamps = [seconds(views.header.stamp) for views in heard[topics.VIEWS]]
    assert (stamps[0], stamps[-1]) == pytest.approx((first, last))
