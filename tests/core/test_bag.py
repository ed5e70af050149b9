import contextlib
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from beampilot_core import msgs, topics
from beampilot_core.bag import Bag, BagWriter, read_bag
from beampilot_core.errors import InputError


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


@pytest.fixture(scope="module")
def three_chunks(tmp_path_factory):
    """A file with no metadata beside it, its bytes, and where mcap's index says chunks end."""
    folder = tmp_path_factory.mktemp("bag")
    write_bag(folder, 15)
    (folder / "metadata.yaml").unlink()
    with (path := folder / "bag_0.mcap").open("rb") as file:
        indexes = make_reader(file).get_summary().chunk_indexes
    return path, path.read_bytes(), [i.chunk_start_offset + i.chunk_length for i in indexes]


def speeds_in(path):
    return [message.speed for _, _, message in read_bag(path)]


def test_a_file_cut_at_any_byte_reads_up_to_its_last_whole_chunk(three_chunks):
    path, whole, ends = three_chunks
    assert len(ends) == 3
    for length in range(ends[-1] + 100):
        path.write_bytes(whole[:length])
        assert speeds_in(path.parent) == list(range(5 * sum(end <= length for end in ends)))


@given(st.data())
def test_damage_anywhere_loses_whole_chunks_and_changes_no_message(three_chunks, data):
    path, whole, _ = three_chunks
    at, junk = data.draw(st.integers(0, len(whole))), data.draw(st.binary(min_size=1, max_size=12))
    path.write_bytes(whole[:at] + junk + whole[at + len(junk) :])
    with contextlib.suppress(InputError):  # it is no longer MCAP, or no longer our format
        speeds = speeds_in(path)
        assert speeds == [n for n in range(15) if n // 5 * 5 in speeds]


def test_zeros_left_by_a_power_cut_end_the_bag_with_a_warning(three_chunks):
    path, whole, ends = three_chunks
    path.write_bytes(whole[: ends[1] - 9] + bytes(5000))
    bag = Bag(path)
    assert len(list(bag.records())) == 5
    assert any("not closed" in flaw for flaw in bag.flaws)


def test_a_newer_format_is_refused_and_left_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr("beampilot_core.bag.writer.FORMAT", 2)
    write_bag(tmp_path, 3)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"format '2'.*upgrade"):
        Bag(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def foreign_bag(folder, messages, definitions=()):
    """Write with rosbags, on the wall's clock. `messages` makes (topic, message) pairs."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in dict(definitions).items():
        store.register(get_types_from_msg(text, f"beampilot_msgs/msg/{name}"))
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        channels = {}
        for index, (topic, message) in enumerate(messages(SimpleNamespace(**types))):
            kind = message.__msgtype__
            if topic not in channels:
                channels[topic] = bag.add_connection(topic, kind, typestore=store)
            bag.write(channels[topic], 18 * 10**17 + index, store.serialize_cdr(message, kind))
    return folder


def test_messages_are_read_by_the_definitions_in_the_bag(tmp_path):
    definitions = {
        "Curve": "float64[] x\nint8 colour",
        "ModelOutput": "string gone\nCurve[] lane_lines\nfloat32 scale",
    }

    def messages(old):
        yield "/perception/model", old.ModelOutput("x", [old.Curve(np.array([1.5, 2.5]), 7)], 0.5)

    ((_, topic, model),) = read_bag(foreign_bag(tmp_path / "old", messages, definitions))
    assert topic is topics.MODEL
    (line,) = model.lane_lines
    assert (line.x.tolist(), line.x.dtype, line.y.size) == ([1.5, 2.5], np.float32, 0)
    assert (model.scale, model.leads, model.timed, model.path.probability) == (0.5, [], False, 0.0)


STAMPED_SPEED = {"CarState": "std_msgs/Header header\nfloat64 speed"}


def test_another_recorders_bag_is_read_on_the_graphs_clock_under_any_namespace(tmp_path):
    def messages(old):
        yield "/rosout", old.String("unknown to us")
        for second in (3, 4):
            yield "/car/vehicle/state", old.CarState(old.Header(old.Time(second, 0), ""), 9.0)
            yield "/car/sim/stall", old.String("model")

    read = read_bag(foreign_bag(tmp_path / "ros", messages, STAMPED_SPEED))
    assert [(round(time, 6), topic.name) for time, topic, _ in read] == [
        *((3, "vehicle/state"), (3, "sim/stall"), (4, "vehicle/state"), (4, "sim/stall"))
    ]


def test_two_cars_in_one_bag_are_not_mixed(tmp_path):
    def messages(old):
        for car in "ab":
            yield f"/{car}/vehicle/state", old.CarState(old.Header(old.Time(1, 0), ""), 9.0)

    with pytest.raises(InputError, match="more than one car"):
        list(read_bag(foreign_bag(tmp_path / "fleet", messages, STAMPED_SPEED)))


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


def test_a_message_that_is_made_aside_keeps_its_place(tmp_path):
    bag, later_written = BagWriter(tmp_path), threading.Event()

    def make():
        later_written.wait()
        return msgs.CarState(speed=1.0)

    bag.write_made(0.0, topics.CAR_STATE, lambda: None)
    bag.write_made(0.1, topics.CAR_STATE, make)
    bag.write(0.1, topics.CAR_STATE, msgs.CarState(speed=2.0))
    later_written.set()
    bag.close()
    assert [message.speed for _, _, message in read_bag(tmp_path)] == [1.0, 2.0]
