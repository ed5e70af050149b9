"""These wait for events and count them. None depends on how long anything takes."""

import dataclasses
import signal
import sys
import threading

import pytest

from beampilot_core import msgs, topics
from beampilot_core.bag import read_bag
from beampilot_core.daemon import Daemon, every, on
from beampilot_core.errors import InputError
from beampilot_core.recorder import Recorder, RecorderSettings
from beampilot_core.wall_clock import Inbox, WallClock

PATIENCE = 60  # s; reached only if the test is failing


class Counter(Daemon):
    """Counts on a topic of depth 1 and on one of depth 5, and then only ticks."""

    name = "counter"
    writes = (topics.CONTROL, topics.CAR_STATE, topics.VEHICLE_INFO)
    ticks, last, stopped = 0, 20, False

    def start(self, now):
        self.publish(topics.VEHICLE_INFO, msgs.VehicleInfo(name="bus"))

    @every(0.01)
    def count(self, now):
        self.ticks += 1
        if self.ticks <= self.last:
            self.publish(topics.CAR_STATE, msgs.CarState(speed=self.ticks))
            self.publish(topics.CONTROL, msgs.ControlCommand(sequence=self.ticks))

    def stop(self):
        self.stopped = True


class Slow(Daemon):
    name = "slow"
    reads = (topics.VEHICLE_INFO,)
    slow = True

    def __init__(self, on_command=lambda command: None, on_start=lambda: None):
        super().__init__()
        self.on_command, self.on_start = on_command, on_start
        self.commands, self.speeds, self.threads, self.stopped = [], [], set(), False

    def start(self, now):
        self.threads.add(threading.current_thread())
        self.on_start()

    @on(topics.CAR_STATE)
    def hear_car(self, now, car):
        self.speeds.append(car.speed)

    @on(topics.CONTROL)
    def hear_command(self, now, command):
        self.threads.add(threading.current_thread())
        self.commands.append(command.sequence)
        self.on_command(command)

    def stop(self):
        self.threads.add(threading.current_thread())
        self.stopped = True


def test_control_ticks_on_while_a_slow_daemon_is_stuck_which_then_gets_only_the_newest():
    counted = threading.Event()
    slow = Slow(lambda command: host.stop(), on_start=lambda: counted.wait(PATIENCE))
    counter = Counter()
    host = WallClock([counter, slow])
    host.watch(topics.DIAGNOSTICS, lambda _: counter.ticks > 20 and counted.set())
    assert host.run() == 0
    assert (slow.commands, slow.speeds) == ([20], [16, 17, 18, 19, 20])
    assert slow.latest(topics.VEHICLE_INFO).name == "bus"
    assert counter.stopped
    assert slow.stopped


def test_a_recorder_that_falls_behind_loses_nothing(tmp_path):
    class Late(Recorder):
        def start(self, now):
            super().start(now)
            counted.wait(PATIENCE)
            host.stop()

    counted = threading.Event()
    host = WallClock([counter := Counter(), Late(RecorderSettings(str(tmp_path / "bag")))])
    host.watch(topics.DIAGNOSTICS, lambda _: counter.ticks > 20 and counted.set())
    host.run()
    bag = read_bag(tmp_path / "bag")
    assert [m.sequence for _, topic, m in bag if topic is topics.CONTROL] == [*range(1, 21)]


def test_an_inbox_keeps_the_order_of_arrival_across_topics():
    inbox, deep = Inbox(), dataclasses.replace(topics.STALL, qos=topics.Qos("two", True, 2))
    for topic, text in zip([deep, topics.STALL] * 3, "aAbBcC", strict=True):
        inbox.put(topic, msgs.String(text))
    assert "".join(message.data for _, message in inbox.take(0.0)) == "AbBcC"
    assert inbox.take(0.0) == []


def test_a_timer_drops_the_turns_that_it_missed():
    class Leaping(WallClock):
        leap = 0.0

        @property
        def now(self):
            return super().now + self.leap

    class Late(Daemon):
        name = "late"

        @every(0.05)
        def fire(self, now):
            times.append(now)
            host.leap, self.finished = 1000.0, len(times) == 5

    times = []
    host = Leaping([Late()])
    host.run()
    assert times[1] - times[0] > 1000
    assert times[4] - times[2] > 0.04  # a burst of the 20,000 missed turns would take none


@pytest.mark.parametrize("foreground", [Slow, None])
def test_a_daemon_lives_on_one_thread_which_for_the_foreground_is_the_callers(foreground):
    slow, counter = Slow(lambda command: host.stop()), Counter()
    host = WallClock([counter, slow], foreground)
    host.run()
    (thread,) = slow.threads
    assert (thread is threading.current_thread()) == (foreground is Slow)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_the_run_cleanly_however_many_come(number):
    class Impatient(Slow):
        def stop(self):
            signal.raise_signal(number)
            super().stop()

    before = signal.getsignal(number), sys.getswitchinterval()
    slow, counter = Impatient(lambda command: signal.raise_signal(number)), Counter()
    assert WallClock([counter, slow], Impatient).run() == 0
    assert counter.stopped
    assert slow.stopped
    assert (signal.getsignal(number), sys.getswitchinterval()) == before


def test_control_outlives_a_slow_daemon_that_fails_and_the_exit_status_tells(caplog):
    counter, slow = Counter(), Slow(lambda command: 1 / 0)
    counter.last = 10**6
    host = WallClock([counter, slow])
    after = []
    host.watch(topics.CONTROL, lambda command: slow.commands and after.append(command))
    host.watch(topics.CONTROL, lambda command: len(after) > 10 and host.stop())
    assert host.run() == 1
    assert len(slow.commands) == 1
    assert "ZeroDivisionError" in caplog.text


def test_a_refusal_at_the_start_is_raised_and_nothing_later_is_started():
    class Refusing(Daemon):
        name = "refusing"

        def start(self, now):
            raise InputError("the port is taken")

    counter, slow = Counter(), Slow()
    with pytest.raises(InputError, match="the port is taken"):
        WallClock([counter, Refusing(), slow]).run()
    assert counter.stopped
    assert not slow.threads


def test_a_failure_on_the_control_thread_ends_the_run_and_stops_the_rest():
    class Failing(Daemon):
        name = "failing"

        @every(0.01)
        def fail(self, now):
            if slow.threads:
                raise RuntimeError("broken")

    slow = Slow()
    with pytest.raises(RuntimeError, match="broken"):
        WallClock([Failing(), slow]).run()
    assert slow.stopped
