import signal
import subprocess
import sys

import pytest
from rosbags.highlevel import AnyReader

from beampilot_core import msgs, topics
from beampilot_core.bag import BagWriter, read_bag


def write_bag(folder, count):
    bag = BagWriter(folder)
    for index in range(count):
        bag.write(index / 10, topics.CAR_STATE, msgs.CarState(speed=float(index)))
        if index % 5 == 4:
            bag.flush()
    bag.close()


def test_another_reader_understands_the_bag_from_its_own_definitions(tmp_path):
    write_bag(tmp_path, 12)
    with AnyReader([tmp_path]) as reader:
        records = [
            (c.topic, t, reader.deserialize(raw, c.msgtype)) for c, t, raw in reader.messages()
        ]
        assert reader.message_count == 12
    assert [(topic, t, m.speed) for topic, t, m in records] == [
        ("/vehicle/state", index * 10**8, index) for index in range(12)
    ]


def test_a_file_cut_at_any_byte_reads_up_to_its_last_whole_chunk(tmp_path):
    write_bag(tmp_path, 15)
    whole, counts = (tmp_path / "bag_0.mcap").read_bytes(), []
    for length in range(0, len(whole), 7):
        (tmp_path / "bag_0.mcap").write_bytes(whole[:length])
        speeds = [message.speed for _, _, message in read_bag(tmp_path)]
        assert speeds == list(range(len(speeds)))
        counts.append(len(speeds))
    assert counts == sorted(counts)
    assert set(counts) == {0, 5, 10, 15}


def test_an_older_bag_is_kept(tmp_path):
    write_bag(tmp_path / "bag", 3)
    write_bag(tmp_path / "bag", 4)
    assert [len(list(read_bag(tmp_path / name))) for name in ("bag.1", "bag")] == [3, 4]


KILLED_DRIVE = """
import os, pathlib, signal, sys
from beampilot.drive import Drive
from beampilot.graph import sim_graph
drive = Drive(sim_graph(sys.argv[1], out=pathlib.Path(sys.argv[2]), record=True))
drive.run(lambda: drive.now > 2.3 and os.kill(os.getpid(), signal.SIGKILL))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
def test_sigkill_loses_half_a_second_at_most(tmp_path, scenario_file):
    killed = subprocess.run([sys.executable, "-c", KILLED_DRIVE, scenario_file(), tmp_path])
    assert killed.returncode == -signal.SIGKILL
    times = [time for time, topic, _ in read_bag(tmp_path / "bag") if topic is topics.GROUND_TRUTH]
    assert times == pytest.approx([index / 20 for index in range(41)])
    assert (tmp_path / "bag/metadata.yaml").exists()


def test_a_long_drive_goes_on_in_further_files_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("beampilot_core.bag.writer.FLUSHES_PER_FILE", 4)
    write_bag(tmp_path, 50)
    assert len(list(tmp_path.glob("*.mcap"))) == 3
    assert [state.speed for _, _, state in read_bag(tmp_path)] == list(range(50))
    with AnyReader([tmp_path]) as reader:
        assert [time for _, time, _ in reader.messages()] == [n * 10**8 for n in range(50)]
        assert reader.message_count == 50
