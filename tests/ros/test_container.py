"""Several daemons in one process."""

import json
import signal
import textwrap

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

GUESTS = """
    import threading
    from dataclasses import dataclass

    from beampilot_core.daemon import Daemon, Health, every
    from beampilot_core.settings import setting

    @dataclass(frozen=True)
    class Settings:
        word: str = setting("", doc="Anything.")

    class Quick(Daemon):
        name = "quick"
        settings: Settings

        def health(self, now):
            return Health(message=self.settings.word)

        def stop(self):
            print(self.name, "stopped", flush=True)

    class Stuck(Quick):
        name, slow = "stuck", True

        @every(0.01)
        def dawdle(self, now):
            print("stuck is waiting", flush=True)
            threading.Event().wait()

    class Broken(Quick):
        name = "broken"

        @every(0.01)
        def divide(self, now):
            1 / 0

    class Ticker(Daemon):
        name = "ticker"

        @every(0.01)
        def tick(self, now):
            print(round(now * 100), flush=True)

    class Slow(Quick):
        name, slow = "slow", True
"""


@pytest.fixture
def container(start, tmp_path, monkeypatch):
    (tmp_path / "guests.py").write_text(textwrap.dedent(GUESTS))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    return lambda *words: start("ros2", "run", "beampilot_core", "container", *words)


def reports(probe, namespace):
    heard = []
    probe.create_subscription(
        DiagnosticArray, f"{namespace}/diagnostics", lambda m: heard.extend(m.status), 10
    )
    return heard


def test_each_node_has_its_own_namespace_and_parameters(container, probe):
    word = '2027: "é" \\ #no'
    quoted = json.dumps(word, ensure_ascii=False)
    run = container(
        *("guests:Quick", "--ros-args", "-r", "__ns:=/a", "-p", f"word:={quoted}", "--"),
        *("guests:Quick", "--ros-args", "-r", "__ns:=/b", "-p", 'word:=""', "--"),
        *("guests:Slow", "--ros-args", "-r", "__ns:=/c", "-p", 'word:="12"', "--"),
    )
    heard = [reports(probe, namespace) for namespace in ("/a", "/b", "/c")]
    probe.until(lambda: all(heard), 30)
    assert [each[0].message for each in heard] == [word, "", "12"]
    run.send(signal.SIGINT)
    assert run.process.wait(30) == 0
    assert sorted(run.output.splitlines()) == ["quick stopped", "quick stopped", "slow stopped"]


def test_a_node_outlives_neighbours_that_hang_or_raise(container, probe):
    run = container("guests:Stuck", "guests:Broken", "guests:Quick")
    heard = reports(probe, "")
    probe.until(lambda: len(heard) >= 2, 30)
    assert {status.name for status in heard} == {"quick"}
    for line in ("stuck is waiting", "ZeroDivisionError", "broken stopped"):
        assert run.output.count(line) == 1


def test_a_process_ends_when_all_its_nodes_have_failed(container):
    assert container("guests:Broken").process.wait(30) == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "name at least one daemon"),
        (("guests:Quik",), "cannot load guests:Quik"),
        (("guests:Settings",), "is not a daemon"),
        (("guests:Quick", "guests:Slow", "--ros-args", "-p", "wrd:=a"), "did you mean 'slow.word'"),
    ],
)
def test_bad_arguments_are_named(container, words, said):
    run = container(*words)
    assert run.process.wait(30) == 2
    assert said in run.output
    assert "Traceback" not in run.output


def test_a_burst_of_simulated_time_neither_repeats_nor_skips_a_tick(container, probe):
    run = container("guests:Ticker", "--ros-args", "-p", "use_sim_time:=true")
    clock = probe.create_publisher(Clock, "/clock", 10)

    def ticks():
        return [int(line) for line in run.output.split()]

    def reach(tick):
        clock.publish(Clock(clock=Time(nanoseconds=tick * 10**7).to_msg()))
        return tick in ticks()

    probe.until(lambda: reach(1), 30)
    for start in range(2, 50, 5):
        for tick in range(start, start + 3):
            reach(tick)
        for tick in (start + 3, start + 4):
            probe.until(lambda tick=tick: reach(tick), 30)
    assert ticks() == sorted(set(ticks()))
