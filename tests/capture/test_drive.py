"""The whole way round: a real window, capture, the stack, the bridge, UDP and the mod."""

import signal
import subprocess
import sys

import pytest

from beampilot.beamng_graph import beamng_graph
from beampilot.cli import main
from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_beam_bridge.capture.node import Capture
from beampilot_core import topics
from beampilot_core.bag import read_bag
from beampilot_simulator.camera_nodes import Camera

PRIVATE = ["--set=udp_bridge.port=0"]


def test_it_drives_a_bend_by_a_window_that_the_hud_covers(
    xvfb, window, noise, scenario_file, monkeypatch
):
    """On simulated time, so that a busy computer changes nothing."""
    pytest.importorskip("lupa", reason="the benches extra is not installed")
    pygame = pytest.importorskip("pygame", reason="the window extra is not installed")
    from beampilot_benches.beamng.screen import Screen

    xvfb()
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
    scenario = scenario_file(
        duration=9,
        road={"segments": [{"length": 40}, {"length": 600, "radius": -300, "transition": 50}]},
        ego={"speed": 20, "set_speed": 20, "sensors": ["camera", "radar"]},
    )
    graph = sim_graph(scenario, via="beamng")
    graph.remove(Camera)
    graph.add(Capture)
    drive = Drive(graph)
    screen = Screen(drive.simulator, (720, 360))
    window(noise(500, 300), 400, 300, "beampilot")
    views = []
    drive.watch(topics.VIEWS, views.append)
    try:
        summary = drive.run(lambda: drive.ticks % 5 == 0 and not screen.draw(drive.now))
    finally:
        pygame.display.quit()
    assert len(views) > 170
    assert (summary["lane_departures"], summary["disengagements"]) == (0, 0)
    assert summary["distance"] > 170  # by when a car that went straight is 18 m off
    assert summary["lateral_error_rms"] < 0.10


def test_the_command_names_its_model_and_what_is_missing_and_ends_on_ctrl_c(
    xvfb, spawn, tmp_path, monkeypatch
):
    xvfb()
    monkeypatch.setenv("HOME", str(tmp_path))
    command = [sys.executable, "-m", "beampilot", "beamng", *PRIVATE, "--out", tmp_path]
    process = spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    for wanted in ("beampilot's own", "nothing comes from the game's mod"):
        assert any(wanted in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (0, "")
    assert topics.STATUS in {topic for _, topic, _ in read_bag(tmp_path / "bag")}


def test_the_virtual_wheel_is_plugged_in_only_when_it_is_to_be_used():
    def names(*assignments):
        return [daemon.name for daemon in beamng_graph(assignments=assignments).values]

    assert "uinput" not in names()
    assert "uinput" in names("udp_bridge.controls=wheel", "uinput.teach=brake")


def test_without_the_extra_there_is_one_clear_line(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "mss", None)
    monkeypatch.delitem(sys.modules, "beampilot_beam_bridge.capture.screen", raising=False)
    assert main(["beamng", "--headless", *PRIVATE, "--set=capture.source=screen"]) == 2
    assert capsys.readouterr() == ("", "beampilot: capture needs mss: install beampilot[beamng]\n")
