"""What a release stored must open in every later one. Never make these samples again."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from beampilot.cli import main
from beampilot_core import msgs, topics
from beampilot_core.bag import read_bag
from beampilot_core.bag.layout import VIDEO
from beampilot_core.bag.video import VideoDecoder
from beampilot_core.lockstep import Lockstep
from beampilot_planning.learning.learner import Learner, LearnerSettings
from beampilot_simulator.vehicles import vehicle_info

SAMPLES = Path(__file__).parent / "format_1"


def test_the_first_bag_opens_whole():
    """A second at 20 m/s behind a car, by day, in which `set_speed` is called."""
    records = list(read_bag(SAMPLES / "bag"))
    (information,) = json.loads((SAMPLES / "bag/metadata.yaml").read_text()).values()
    assert Counter(f"/{topic.name}" for _, topic, _ in records) == {
        each["topic_metadata"]["name"]: each["message_count"]
        for each in information["topics_with_message_count"]
    }
    last = {topic: message for _, topic, message in records}
    assert last[topics.CAR_STATE].speed == pytest.approx(20, abs=0.3)
    assert last[topics.STATUS].state == msgs.DriveStatus.ENGAGED
    assert last[topics.LEADS].leads[0].gap == pytest.approx(40, abs=1)
    assert last[topics.CALLS].service == "set_speed"
    decoder = VideoDecoder()
    shapes = [decoder.decode(m).shape for _, topic, m in records if topic is VIDEO]
    assert shapes == [(360, 640, 3)] * 20


def test_the_first_bag_replays_and_reports(replay, tmp_path):
    result = replay(SAMPLES / "bag")
    assert result["commands"]["replayed"] == pytest.approx(100, abs=5)
    assert result["signals"]["mode"]["differing"] < 0.2
    assert replay(SAMPLES / "bag", "--closed-loop")["runs"][0]["distance"] > 10
    assert main(["report", str(SAMPLES / "bag"), "--out", str(tmp_path / "page.html")]) == 0
    assert "Car: sedan" in (tmp_path / "page.html").read_text(encoding="utf-8")


def learn_from(folder):
    learner, learned = Learner(LearnerSettings(str(folder))), []
    with Lockstep([learner]) as loop:
        loop.watch(topics.LEARNED, learned.append)
        loop.publish(topics.VEHICLE_INFO, vehicle_info("sedan"))
        loop.step()
        loop.call(topics.RESET_LEARNED, msgs.TriggerRequest())
    return learned[0], learner.health(0.0)


def test_the_first_learned_values_open_whole(tmp_path):
    learned, _ = learn_from(shutil.copytree(SAMPLES / "learned", tmp_path / "learned"))
    steering = (learned.steer_ratio, learned.understeer, learned.angle_offset, learned.steer_lag)
    assert steering == pytest.approx((16.2, 0.003, 0.01, 0.35))
    assert (learned.throttle_gain, learned.brake_gain) == pytest.approx((3.6, 9.5))


def test_newer_learned_values_are_refused_and_left_as_they_are(tmp_path):
    (path,) = shutil.copytree(SAMPLES / "learned", tmp_path / "learned").iterdir()
    path.write_text(newer := '{"format": 2, "values": "of another shape"}')
    learned, health = learn_from(path.parent)
    assert learned.steer_ratio == 15.0
    assert "format 2" in health.message
    assert [each.read_text() for each in path.parent.iterdir()] == [newer]
