"""`beampilot model info` and `check`, and `--model` on the other commands."""

import copy
import hashlib
import json

import cv2
import numpy as np
import pytest

from beampilot import model_check
from beampilot.cli import main
from beampilot.graph import sim_graph
from beampilot.model_check import drive_with, judge
from beampilot_core import topics
from beampilot_core.pictures import from_image
from beampilot_core.warp import split_views
from beampilot_perception.model import Model


@pytest.fixture(scope="module")
def checked():
    return drive_with("own")


def faults(frames):
    return {finding.name: finding.fault for finding in judge(frames) if finding.fault}


def changed(frames, change):
    frames = copy.deepcopy(frames)
    for frame in frames:
        change(frame.seen, frame)
    return frames


def curves(seen):
    return *seen.lane_lines, *seen.road_edges, seen.path


def test_info_describes_both_files_of_a_pair(stand_in, capsys):
    path = stand_in("C")
    assert main(["model", "info", str(path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {
        "interface C (openpilot 0.11.1)",
        f"SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}",
        "checkpoint stand-in policy",
        "input features_buffer [1, 25, 512] float16",
        "head hidden_state 1064:1576",
        "head pad 998:1000, not read",
        "plans speed yes",
    } <= set(lines)
    assert "ms a frame" in lines[-1]


def test_beampilots_own_model_passes_the_check(checked):
    frames, summary = checked
    assert summary["passed"]
    assert (len(list(judge(frames))), faults(frames)) == (7, {})


def test_a_mirrored_model_has_the_wrong_sign(checked):
    def mirror(seen, _):
        for each in (*curves(seen), *seen.leads):
            each.y = -each.y

    found = faults(changed(checked[0], mirror))
    assert set(found.values()) == {"wrong sign"}
    assert {"left line at 10 m", "path at 40 m", "lead's side"} < found.keys()
    assert "lead's distance" not in found


def test_speeds_in_the_wrong_unit_and_turns_the_wrong_way_are_found(checked):
    def plan(seen, frame, unit=1.0, way=1.0):
        seen.speed, seen.leads[0].speed = np.array([18.0 * unit]), 18.0
        seen.motion = np.array([18, 0, 0, 0, 0, way * frame.motion.yaw_rate])
        seen.curvature = frame.motion.yaw_rate / 18

    assert faults(changed(checked[0], plan)) == {}
    wrong = changed(checked[0], lambda *given: plan(*given, unit=3.6, way=-1.0))
    assert faults(wrong) == {"own speed": "wrong scale", "turn rate": "wrong sign"}


def test_the_check_fails_a_model_that_sees_nothing(stand_in, monkeypatch, capsys):
    monkeypatch.setitem(model_check.SCENARIO, "duration", 3.2)
    assert main(["model", "check", str(stand_in("A", lane_lines_prob=[-9] * 8))]) == 1
    printed = " ".join(capsys.readouterr().out.split())
    assert "not seen left line at 10 m" in printed
    assert "wrong scale own speed 0.00 times the truth" in printed


@pytest.mark.parametrize("interface", "ABCD")
def test_replay_reads_a_still_with_any_interface(stand_in, tmp_path, interface):
    lines = np.zeros((4, 33, 2))
    lines[1, :, 0], lines[2, :, 0], lines[..., 1] = -1.5, 2.0, 1.25
    path = stand_in(interface, lane_lines=lines, lane_lines_prob=[9] * 8)
    cv2.imwrite(picture := str(tmp_path / "road.png"), np.zeros((90, 160, 3), np.uint8))
    assert main(["replay", picture, f"--model={path}", "--height=1.25", f"--out={tmp_path}"]) == 0
    frame = json.loads((tmp_path / "frames.jsonl").read_text())
    assert (frame["left"]["points"][0][1], frame["right"]["points"][0][1]) == (1.5, -2.0)


@pytest.mark.parametrize("command", ["drive --headless", "evaluate --jobs=1"])
def test_a_drive_takes_the_model_or_says_why_not(command, scenario_file, tmp_path, capsys):
    for sensor, reason in (("camera", "No such file"), ("truth", "this scenario has no camera")):
        scenario = scenario_file(ego={"sensors": [sensor]})
        assert main([*command.split(), scenario, "--model=my.onnx", f"--out={tmp_path}"]) == 2
        assert reason in capsys.readouterr().err


def test_a_model_is_told_which_side_a_simulated_road_keeps_to(scenario_file):
    scenario = scenario_file(road={"keep": "left"}, ego={"sensors": ["camera"]})
    assert sim_graph(scenario).values[Model]["keep"] == "left"


@pytest.mark.parametrize("interface", ["own", "B"])
def test_the_camera_warps_the_sky_only_for_a_model_that_reads_it(make_drive, stand_in, interface):
    file = "own" if interface == "own" else str(stand_in(interface))
    drive, views = (
        make_drive(duration=0.2, ego={"sensors": ["camera"]}, settings=[f"model.file={file}"]),
        [],
    )
    drive.watch(topics.VIEWS, views.append)
    with drive:
        drive.run()
    wide = split_views(from_image(views[-1]))[0][1]
    assert wide[150:].std() > 5
    assert (wide[:100].std() > 0) == (interface == "B")
