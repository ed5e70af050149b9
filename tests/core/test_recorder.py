import errno
import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.bag import read_bag
from beampilot_core.bag.layout import VIDEO
from beampilot_core.bag.video import VideoDecoder
from beampilot_core.lockstep import Lockstep
from beampilot_core.recorder import Recorder, RecorderSettings
from beampilot_core.stamps import header


def record_pictures(folder, jpegs, **settings):
    with Lockstep([Recorder(RecorderSettings(str(folder), 0.0, **settings))]) as loop:
        for jpeg in jpegs:
            loop.publish(topics.PREVIEW, msgs.CompressedImage(header(loop.now, ""), "jpeg", jpeg))
            for _ in range(5):
                loop.step()
    return [(topic, message) for _, topic, message in read_bag(folder)]


def jpeg_of(picture):
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].ravel()


@pytest.mark.parametrize("video", [True, False])
def test_very_noisy_pictures_leave_a_third_of_the_30_mb_a_minute(tmp_path, video):
    noise = np.random.default_rng(1).integers(100, 150, (8, 360, 640, 3), np.uint8)
    kept = record_pictures(tmp_path, [*map(jpeg_of, noise)] * 15, video=video)
    assert (tmp_path / "bag_0.mcap").stat().st_size / 6 * 60 < 20e6
    assert sum(topic is VIDEO for topic, _ in kept) == 120 * video
    assert sum(topic is topics.PREVIEW for topic, _ in kept) >= 5


def test_each_picture_comes_back_at_once_in_its_colours_whatever_its_size(tmp_path):
    colours, sizes = [(250, 10, 10), (5, 5, 5), (30, 140, 250)], [(48, 64), (48, 64), (37, 51)]
    jpegs = [jpeg_of(np.full((*s, 3), c, np.uint8)) for c, s in zip(colours, sizes, strict=True)]
    broken = [np.zeros(0, np.uint8), np.arange(99, dtype=np.uint8)]
    decoder = VideoDecoder()
    kept = record_pictures(tmp_path, [*broken, *jpegs])
    pictures = [decoder.decode(message) for topic, message in kept if topic is VIDEO]
    assert np.array([picture[20, 20] for picture in pictures]) == pytest.approx(
        np.array(colours), abs=6
    )


def alerts_of_drive(scenario, out, **settings):
    graph = sim_graph(scenario, out=out, record=True)
    graph.set("recorder", settings)
    drive, alerts = Drive(graph), {}
    drive.watch(topics.STATUS, lambda s: alerts.update({a.name: a for a in s.alerts}))
    assert drive.run()["disengagements"] == 0
    return alerts


def test_a_nearly_full_disk_raises_an_alert_and_leaves_a_closed_bag(scenario_file, tmp_path):
    alert = alerts_of_drive(scenario_file(duration=1), tmp_path, reserve=1e15)["recording_stopped"]
    assert (alert.level, "nearly full" in alert.text) == (alert.WARNING, True)
    assert (tmp_path / "bag/bag_0.mcap").read_bytes().endswith(b"\x89MCAP0\r\n")


def test_a_disk_that_is_full_from_the_start_stops_no_drive(scenario_file, tmp_path, monkeypatch):
    def full(folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("beampilot_core.recorder.BagWriter.__init__", lambda _, f: full(f))
    assert "full" in alerts_of_drive(scenario_file(duration=1), tmp_path)["recording_stopped"].text


def test_a_disk_that_fails_only_when_it_is_synced_is_noticed(scenario_file, tmp_path, monkeypatch):
    def fail(descriptor):
        os.close(descriptor)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("beampilot_core.bag.writer._sync", fail)
    monkeypatch.setattr("concurrent.futures.Future.done", lambda _: True)  # so flush waits for it
    alert = alerts_of_drive(scenario_file(duration=1), tmp_path)["recording_stopped"]
    assert "the disk failed (Input/output error)" in alert.text


DRIVE_ON_SMALL_DISK = """
import json, pathlib, sys
from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.bag import Bag
from beampilot_core.recorder import Recorder
graph, alerts = sim_graph(sys.argv[1]), set()
graph.add(Recorder, folder=sys.argv[2], reserve=0.0, video=False)
drive = Drive(graph)
drive.watch(topics.STATUS, lambda status: alerts.update(alert.text for alert in status.alerts))
summary = drive.run()
bag = Bag(pathlib.Path(sys.argv[2]))
print(json.dumps([summary, [*alerts], max(record.time for record in bag.records())]))
"""


def test_a_disk_that_really_fills_stops_the_recording_and_not_the_car(scenario_file, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=200k none "$0" && "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("no tmpfs can be mounted here")
    scenario = scenario_file(duration=4, ego={"speed": 20})
    command = [*mounted, sys.executable, "-c", DRIVE_ON_SMALL_DISK, scenario, disk / "bag"]
    summary, alerts, recorded = json.loads(subprocess.check_output(command))
    assert (summary["sim_time"], summary["disengagements"]) == (4, 0)
    assert "recording has stopped: the disk is full" in alerts
    assert 0.4 < recorded < 3
