import json
import signal
import subprocess
import sys
import time
from contextlib import nullcontext

import av
import pytest
from distributed import LocalCluster

from beampilot.cli import main
from beampilot_core import topics
from beampilot_core.bag import read_bag

MOVING = {"speed": 20, "set_speed": 20}


def read(path):
    return json.loads(path.read_text())


def test_a_drive_writes_its_summary_and_a_bag_with_the_ground_truth(tmp_path, scenario_file):
    scenario = scenario_file(duration=2, ego=MOVING, expect={"distance": {"min": 39}})
    assert main(["drive", scenario, "--headless", "--out", str(tmp_path)]) == 0
    summary = read(tmp_path / "summary.json")
    assert (summary["passed"], summary["sim_time"]) == (True, 2.0)
    assert 0 < summary["frame_to_command_ms"]["p50"] <= summary["frame_to_command_ms"]["p99"]
    truth = [m for _, topic, m in read_bag(tmp_path / "bag") if topic is topics.GROUND_TRUTH]
    assert len(truth) == 40
    assert truth[-1].pose.pose.position.x == pytest.approx(20 * 1.95, abs=0.3)


def test_a_failed_expectation_is_status_1_and_earlier_results_are_kept(
    tmp_path, scenario_file, capsys
):
    for duration in (1, 2):
        scenario = scenario_file(duration=duration, expect={"distance": {"min": 100}})
        assert main(["drive", scenario, "--headless", "--out", str(tmp_path)]) == 1
    assert "expected at least 100" in capsys.readouterr().out
    assert [read(tmp_path / n)["sim_time"] for n in ("summary.1.json", "summary.json")] == [1, 2]


def test_without_a_display_the_drive_leaves_a_video(tmp_path, scenario_file, capsys, monkeypatch):
    monkeypatch.setattr("beampilot.commands.drive.can_open_window", lambda: False)
    scenario = scenario_file(duration=1, ego=MOVING | {"sensors": ["camera"]})
    assert main(["drive", scenario, "--out", str(tmp_path)]) == 0
    assert f"the HUD goes to {tmp_path / 'drive.mp4'}" in capsys.readouterr().out
    with av.open(str(tmp_path / "drive.mp4")) as video:
        assert len(list(video.decode(video=0))) == pytest.approx(20, abs=2)


def test_an_interrupted_drive_says_where_its_results_are(
    tmp_path, scenario_file, capsys, monkeypatch
):
    def ctrl_c(seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr("beampilot.commands.drive.seconds_bar", lambda _: nullcontext(ctrl_c))
    assert main(["drive", scenario_file(duration=2), "--headless", "--out", str(tmp_path)]) == 130
    assert f"the drive so far is in {tmp_path}" in capsys.readouterr().out
    assert read(tmp_path / "summary.json")["passed"] is False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stream_of_signals_leaves_a_whole_bag_and_a_summary(tmp_path, scenario_file, number):
    scenario = scenario_file(duration=5000, road={"segments": [{"length": 2e5}]}, ego=MOVING)
    file, words = tmp_path / "bag/bag_0.mcap", ["drive", scenario, "--headless", "--out", tmp_path]
    with subprocess.Popen(
        [sys.executable, "-m", "beampilot", *words],
        # A shell's background jobs ignore SIGINT, and so would their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as drive:
        while drive.poll() is None:
            if file.exists() and file.stat().st_size > 100_000:
                drive.send_signal(number)
            time.sleep(0.001)
    truth = [m for _, topic, m in read_bag(tmp_path / "bag") if topic is topics.GROUND_TRUTH]
    driven = read(tmp_path / "summary.json")["sim_time"]
    assert driven < 5000
    assert len(truth) == pytest.approx(20 * driven, abs=1)
    assert file.read_bytes().endswith(b"\x89MCAP0\r\n")


def test_settings_come_from_a_file_and_then_from_set(tmp_path, scenario_file):
    (tmp_path / "p.yaml").write_text(
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    max_accel: 1\n"
        "hud:\n  ros__parameters:\n    width: 800\n"  # which is not running
        "/car/supervisor:\n  ros__parameters:\n    max_set_speed: 50\n"
    )
    command = ["drive", scenario_file(duration=6), "--headless", "--out", str(tmp_path)]
    command += ["--params-file", str(tmp_path / "p.yaml")]
    speeds = []
    for extra in ([], ["--set", "planner.max_accel=5e-1"]):
        main(command + extra)
        speeds.append(read(tmp_path / "summary.json")["final_speed"])
    assert speeds == pytest.approx([6 * 1.0, 6 * 0.5], rel=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("driv", "did you mean 'drive'"),
        ("drive nowhere.yaml", "cannot read nowhere.yaml"),
        ("drive motorway.yaml", "did you mean 'motorway'"),
        ("drive --hedless", "did you mean '--headless'"),
        ("drive --via beamgn", "did you mean 'beamng'"),
        ("mod instal", "did you mean 'install'"),
        ("drive --set min_gap=3", "did you mean 'planner.min_gap'"),
        ("drive --headless --set hud.width=800", "the node hud does not run in this drive"),
        ("drive --seed -3", "--seed"),
        ("drive --set planer.min_gap=3", "did you mean 'planner'"),
        ("drive --set planner.mingap=3", "did you mean 'planner.min_gap'"),
        ("drive --set planner.min_gap=.nan", "must be finite"),
        ("drive --set planner.min_gap=99", "must be 0 to 20 m"),
        ("drive --set planner.profile=fast", "choose from: assertive"),
        ("drive --set planner.use_lane_lines=maybe", "true or false"),
        ("drive --set simulator.scenario=cut_in", "cannot be set for one node"),
        ("drive ~nobody1/x.yaml", "cannot read"),
        ("drive --set min_gap", "NODE.SETTING=VALUE"),
        ("drive --set model.file=missing.onnx", "missing.onnx"),
        ("drive --params-file missing.yaml", "cannot read missing.yaml"),
        ("evaluate .", "holds no .yaml files"),
        ("evaluate --seeds 0", "must be 1 to"),
    ],
)
def test_bad_input_is_status_2_and_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_a_scenario_that_stalls_an_unknown_node_is_refused(scenario_file, capsys):
    assert main(["drive", scenario_file(events=[{"at": 1, "stall": "modl"}])]) == 2
    assert "did you mean 'model'" in capsys.readouterr().err


def test_evaluate_gives_the_same_runs_on_local_jobs_and_on_a_cluster(
    tmp_path, scenario_file, capsys
):
    scenario_file(duration=1, seed=7, ego=MOVING)
    scenario_file(duration=1, expect={"collisions": 1})

    def evaluate(*where):
        out = tmp_path / "out"
        assert main(["evaluate", str(tmp_path), "--seeds", "2", "--out", str(out), *where]) == 1
        runs = read(out / "results.json")["runs"]
        return [(run["seed"], run["passed"], run["distance"]) for run in runs]

    local = evaluate("--jobs", "2")
    assert [run[:2] for run in local] == [(7, True), (8, True), (0, False), (1, False)]
    assert local[0][2] != local[1][2]
    assert "FAILED scenario_1 --seed 1: collisions is 0, expected 1" in capsys.readouterr().out
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        assert evaluate("--cluster", cluster.scheduler_address) == local
