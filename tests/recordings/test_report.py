import json
import os
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from beampilot.cli import main
from beampilot_core import msgs, topics
from beampilot_core.bag import BagWriter
from beampilot_hud.report.charts import Line, Plot, chart, clock


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self._words = [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        if self.cdata_elem is None:
            self._words.append(data)


@pytest.fixture
def report(tmp_path):
    def make(bag):
        assert main(["report", str(bag), "--out", str(tmp_path)]) == 0
        return Page(tmp_path / "report.html")

    return make


def test_the_page_tells_what_the_scenario_did_and_needs_nothing_else(eventful, report):
    page = report(eventful)
    summary = json.loads((eventful.parent / "summary.json").read_text())
    for wanted in (
        summary["failures"][0],
        "Duration 0:05",
        f"Distance {summary['distance'] / 1000:.2f} km",
        "Disengagements 2",
        "The driver is braking At 0:02.0",
        "model_stale",
        "lane_change",
        "control/command 100.0 Hz 10 ms",
        "perception/model 20.0 Hz 1.5 s 0:03.5",
        "40 ms at the median",  # the simulated camera's delay
        *("Map", "Speed km/h", "Curvature", "Gap to the lead", "follow_time"),
    ):
        assert wanted in page.text
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_an_earlier_drives_verdict_is_not_put_on_the_page(eventful, report, tmp_path):
    drive = shutil.copytree(eventful.parent, tmp_path / "drive")
    assert "failed what its scenario expects" in report(drive).text
    os.utime(drive / "summary.json", (0, 0))
    assert "failed what its scenario expects" not in report(drive).text


def test_the_end_of_a_trip_is_no_disengagement(record, report):
    bag, summary = record(
        duration=6, trip={"distance": 300}, ego={"speed": 0}, events=[{"at": 1, "cancel": True}]
    )
    text = report(bag).text
    assert f"Disengagements {summary['disengagements']}" in text
    assert "Trip ended cancelled" in text


def test_a_supervisor_that_dies_is_a_disengagement_too(record, report):
    bag, _ = record(duration=2, events=[{"at": 1, "stall": "supervisor"}])
    assert "The supervisor fell silent" in report(bag).text


def test_users_text_stays_text_and_numbers_may_be_anything(tmp_path, report):
    text = "</script><img src=x onerror=alert(1)>\"'{{ 7 * 7 }}é"
    bag = BagWriter(tmp_path / "<b>&")
    bag.write(0, topics.VEHICLE_INFO, msgs.VehicleInfo(text))
    bag.write(0, topics.SETTINGS, msgs.NodeSettings(text, json.dumps({text: text})))
    bag.write(0, topics.CALLS, msgs.ServiceCall(text))
    for step, number in enumerate([0.0, np.nan, np.inf, -1e300, 5.0, 5.0]):
        alerts = [msgs.Alert(text, 200, text, text)]
        bag.write(step, topics.STATUS, msgs.DriveStatus(state=step % 2, alerts=alerts, cause=text))
        bag.write(step, topics.CAR_STATE, msgs.CarState(speed=number))
        bag.write(step, topics.MOTION, msgs.Motion(x=number, speed=number, yaw_rate=number))
        health = msgs.DiagnosticStatus(2, text, text)
        bag.write(step, topics.DIAGNOSTICS, msgs.DiagnosticArray(status=[health]))
    bag.close()
    page = report(tmp_path / "<b>&")
    assert page.text.count(text) >= 8
    assert "<b>&" in page.text
    assert (page.tags.count("script"), page.tags.count("img")) == (2, 0)


def test_one_message_is_enough_and_none_is_refused(tmp_path, report, capsys):
    bag = BagWriter(tmp_path / "bag")
    assert main(["report", str(tmp_path / "bag")]) == 2
    assert "holds no drive" in capsys.readouterr().err
    bag.write(1.8e9, topics.CAR_STATE, msgs.CarState(speed=10.0))
    bag.flush()
    text = report(tmp_path / "bag").text
    bag.close()
    assert "Top speed 36 km/h" in text
    assert "2027-01-15 08:00 UTC" in text
    assert "was not closed" in text


def test_a_long_plot_is_small_and_keeps_a_single_peak():
    columns = {"time": np.arange(360_000) / 10, "gap": np.zeros(360_000)}
    columns["gap"][123_456] = 8.0
    drawn = chart(Plot("", "", 1.0, 1.0, (Line("gap", "", ""),)), columns, 0.0, 36_000.0)
    ((_, path),) = drawn.paths
    assert len(path) < 20_000
    assert drawn.levels[-1] == (0, "8")
    assert re.search(r" 68\d\.?\d?,0 ", path)


def test_times_are_rounded_before_they_are_split():
    assert [clock(59.97, 1), clock(3599.6), clock(61.0)] == ["1:00.0", "1:00:00", "1:01"]


def test_evaluate_links_a_report_for_each_failure(scenario_file, tmp_path, capsys):
    good = scenario_file(duration=0.3)
    bad = scenario_file(duration=0.3, seed=4, expect={"collisions": 1})
    out = tmp_path / "out"
    assert main(["evaluate", good, bad, "--jobs", "1", "--out", str(out)]) == 1
    passed, failed = json.loads((out / "results.json").read_text())["runs"]
    assert "report" not in passed
    assert (out / failed["report"]).as_uri() in capsys.readouterr().out
    text = Page(out / failed["report"]).text
    assert "collisions is 0, expected 1" in text
    assert "seed 4" in text
