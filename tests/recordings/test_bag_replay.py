import csv
import itertools
import json
import struct
from pathlib import Path

import av
import numpy as np
import pytest

from beampilot.cli import main
from beampilot.replay.bag_replay import BagReplay, ReplayOptions
from beampilot.replay.node import Replay
from beampilot.replay.recording import Recording
from beampilot_core import msgs, topics
from beampilot_core.bag import Bag, BagWriter, read_bag
from beampilot_planning.learning.store import Store

SAMPLE = Path(__file__).parent / "format_1/bag"
EVENTS = [{"at": 0.3, "blinker": "left"}, {"at": 1, "set_speed": 15}, {"at": 1.6, "cancel": True}]


def copy_bag(source, target, keep, earliest=0):
    bag = BagWriter(target)
    for record in filter(keep, Bag(source).records()):
        bag.write_bytes(max(record.nanoseconds, earliest), record.topic, record.data)
    bag.close()
    return target


def test_a_lockstep_bag_gives_the_same_commands_exactly(eventful, replay, capsys):
    result = replay(eventful)
    assert result["identical"]
    assert result["complete"]
    # 5 s at 100 Hz, from when the car's first state has come.
    assert result["commands"] == {"recorded": 498, "replayed": 498, "same": 498}
    assert not any(signal["differing"] for signal in result["signals"].values())
    assert "identical" in capsys.readouterr().out


@pytest.mark.parametrize(("via", "library"), [("k7", "cantools"), ("beamng", "lupa")])
def test_so_does_one_through_a_backend(record, replay, via, library):
    pytest.importorskip(library)
    bag, _ = record(via, duration=2, events=EVENTS)
    assert any(topic is topics.CONTROL and m.mode == m.DRIVE for _, topic, m in read_bag(bag))
    assert replay(bag)["identical"]


def test_so_does_a_trip_that_a_service_call_pauses(record, replay):
    def pause(drive):
        if drive.ticks == 150:
            assert drive.call(topics.PAUSE_TRIP, msgs.TriggerRequest()).success

    bag, _ = record(meddle=pause, duration=2.5, trip={"distance": 300}, ego={"speed": 8})
    result = replay(bag)
    assert result["identical"]
    assert "trip_state" in result["signals"]


def test_a_setting_changed_during_the_drive_changes_at_the_same_moment(record, replay):
    def restrain(drive):
        if drive.ticks == 100:
            drive.daemons[0].client.set_parameter("planner", "max_accel", 0.3)

    bag, _ = record(meddle=restrain, duration=2, settings={"planner": {"max_accel": 1.2}})
    assert replay(bag)["identical"]
    held = replay(bag, "--set", "planner.max_accel=1.2")
    assert 1.0 <= held["signals"]["accel"]["first_at"] <= 1.1
    assert held["changed"] == {"planner": {"max_accel": 1.2}}


def test_a_difference_is_reported_with_its_size_and_its_time(record, replay, tmp_path, capsys):
    bag, _ = record(
        duration=3, road={"segments": [{"length": 900}]}, settings={"planner": {"max_accel": 1.0}}
    )
    result = replay(bag, "--set", "planner.max_accel=0.4")
    assert not result["identical"]
    assert result["signals"]["accel"]["max"] == pytest.approx(0.6, abs=0.02)
    assert result["signals"]["engagement"]["differing"] == 0
    assert "accel" in capsys.readouterr().out
    with (tmp_path / "replay/signals.csv").open() as file:
        *_, last = csv.DictReader(file)
    accels = [float(last[f"accel_{side}"]) for side in ("recorded", "replayed")]
    assert accels == pytest.approx([1.0, 0.4], abs=0.02)


def test_a_bag_that_ends_in_the_middle_of_a_tick_is_still_the_same(eventful, replay, tmp_path):
    def keep(record):
        return record.time < 0.995 or (record.time < 1.005 and record.topic is topics.CAR_STATE)

    assert replay(copy_bag(eventful, tmp_path / "cut", keep))["identical"]


def test_a_bag_that_begins_in_the_middle_of_a_drive_is_driven(record, replay, tmp_path):
    bag, _ = record(duration=4)
    late = copy_bag(bag, tmp_path / "late", lambda r: r.topic.qos.latched or r.time > 1, 10**9)
    signals = replay(late)["signals"]
    assert signals["mode"]["differing"] < 0.1
    assert signals["curvature"]["rms"] < 0.3 / 400


def test_a_press_that_came_before_the_inputs_does_not_cost_the_whole_drive(
    record, replay, tmp_path
):
    bag, _ = record(duration=1.5)
    late = copy_bag(bag, tmp_path / "late", lambda r: r.topic is not topics.MODEL or r.time > 0.2)
    assert 0 < replay(late)["signals"]["mode"]["differing"] < 0.3


def test_a_recorder_that_lagged_does_not_make_the_inputs_stale(record, replay, tmp_path):
    late = BagWriter(tmp_path / "late")
    for each in Bag(record(duration=3)[0]).records():  # it woke twice a second
        late.write_bytes((each.nanoseconds // 500_000_000 + 1) * 500_000_007, each.topic, each.data)
    late.close()
    signals = replay(tmp_path / "late")["signals"]
    assert signals["mode"]["differing"] < 0.02
    assert signals["curvature"]["rms"] < 0.05 / 400


def test_it_starts_from_what_was_learned_and_leaves_the_saved_values(record, replay, tmp_path):
    store = Store(tmp_path / "learned", msgs.VehicleInfo("sedan", "stock"))
    store.save(msgs.LearnedValues(msgs.Header(), 17.0, 0.003, 0.0, 0.3, 0.0, 0.0, 3.0, 9.0))
    folder = str(store.path.parent)
    bag, _ = record(duration=1.5, settings={"learner": {"folder": folder}})
    store.path.write_text("since then, another drive")
    signals = replay(bag, "--set", f"learner.folder={folder}")["signals"]
    assert signals["steer_ratio"]["max"] < 0.01  # the nominal ratio is 15
    assert [path.read_text() for path in Path(folder).iterdir()] == ["since then, another drive"]


def test_a_setting_that_no_longer_exists_is_named_and_ignored(eventful, replay, tmp_path):
    bag = BagWriter(tmp_path / "old")
    bag.write(0.0, topics.SETTINGS, msgs.NodeSettings("planner", json.dumps({"mood": 1})))
    for record in itertools.islice(Bag(eventful).records(), 600):
        bag.write_bytes(record.nanoseconds, record.topic, record.data)
    bag.close()
    result = replay(tmp_path / "old")
    assert result["identical"]
    assert "planner.mood" in result["warnings"][0]


def test_a_call_is_read_by_the_fields_that_its_request_had_then(eventful, tmp_path):
    request = np.frombuffer(struct.pack("<4Bdd", 0, 1, 0, 0, 99.0, 12.5), np.uint8)
    call = msgs.ServiceCall("set_speed", request, "float64 gone\nfloat64 speed")
    bag = BagWriter(tmp_path / "old")
    for index, record in enumerate(itertools.islice(Bag(eventful).records(), 1500)):
        bag.write_bytes(record.nanoseconds, record.topic, record.data)
        if index == 600:
            bag.write(record.time, topics.CALLS, call)
    bag.close()
    again, speeds = BagReplay(Recording(tmp_path / "old"), ReplayOptions(), tmp_path), []
    again.stack.watch(topics.STATUS, lambda status: speeds.append(status.set_speed))
    list(again.run())
    assert speeds[-1] == 12.5


def test_the_model_reads_the_recorded_pictures_and_the_hud_is_drawn_over_them(replay, tmp_path):
    centre = replay(SAMPLE, "--model", "own", "--hud", "replayed")["signals"]["lane_centre"]
    assert centre["differing"] > 0.9
    assert centre["rms"] < 0.5
    with av.open(str(tmp_path / "replay/drive.mp4")) as video:
        frames = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    assert len(frames) == 20
    assert frames[-1][:100].mean() > 120  # the sky by day, where the backdrop's is dark


def test_nothing_that_the_replay_node_publishes_is_a_topic_in_any_namespace():
    interface = Replay.interface()
    assert not interface.inputs
    assert not Replay.calls
    for shown, live in itertools.product(interface.outputs, topics.TOPICS):
        assert not f"/{shown.name}".endswith(f"/{live.name}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{bag} --model own", "no pictures"),
        ("{bag} --fov 70", "--fov is not for a bag"),
        ("{bag} --set planner.mingap=3", "did you mean 'planner.min_gap'"),
        ("{bag} --set panda_can.transmit=true", "unknown node"),
        ("{bag} --try planner.min_gap=99", "must be 0 to 20"),
        ("{bag} --try missing.yaml", "cannot read missing.yaml"),
        ("{bag} --closed-loop --hud", "closed loop"),
        (".", "not a bag"),
        ("missing.mcap", "does not exist"),
        ("{bag}/../summary.json --hud", "--hud needs a bag"),
    ],
)
def test_bad_input_is_status_2_and_one_line(
    eventful, arguments, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["replay", *(word.format(bag=eventful) for word in arguments.split())]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())
