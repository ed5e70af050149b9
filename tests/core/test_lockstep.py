import math
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from beampilot_core import interrupts, msgs, topics
from beampilot_core.daemon import Daemon, every, on, serves
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header


class Source(Daemon):
    name = "source"
    writes = (topics.CAR_STATE,)
    speed = 1.0

    @every(0.05)
    def tick(self, now):
        self.publish(topics.CAR_STATE, msgs.CarState(header(now, ""), self.speed))

    @serves(topics.SET_SPEED)
    def set_speed(self, now, request):
        self.speed = request.speed
        return msgs.SetSpeedResponse(True, f"{now:.2f}")


class Sink(Daemon):
    name = "sink"
    stopped = False

    def start(self, now):
        self.heard = []

    @on(topics.CAR_STATE)
    def hear(self, now, car):
        self.heard.append((round(now, 2), 1 / car.speed))

    def stop(self):
        self.stopped = True


def run(host, ticks):
    for _ in range(ticks):
        host.step()


def test_timers_topics_and_services_run_on_simulated_time():
    sink = Sink()
    with Lockstep([Source(), sink]) as host:
        run(host, 7)
        assert host.call(topics.SET_SPEED, msgs.SetSpeedRequest(4.0)).message == "0.07"
        run(host, 5)
        assert sink.age(topics.CAR_STATE, host.now) == pytest.approx(0.02)
        assert sink.fresh(topics.CAR_STATE, host.now, 0.01) is None
    assert sink.heard == [(0.0, 1.0), (0.05, 1.0), (0.1, 0.25)]
    assert sink.stopped


def test_a_daemon_can_tell_whether_anyone_reads_a_topic():
    source = Source()
    host = Lockstep([source])
    assert not source.is_read(topics.CAR_STATE)
    host.watch(topics.CAR_STATE, print)
    assert source.is_read(topics.CAR_STATE)
    Lockstep([source, Sink()])
    assert source.is_read(topics.CAR_STATE)


def test_a_non_finite_message_is_dropped_and_reported():
    source, sink, reports = Source(), Sink(), []
    source.speed = math.nan
    with Lockstep([source, sink]) as host:
        host.watch(topics.DIAGNOSTICS, lambda report: reports.extend(report.status))
        run(host, 1)
    assert sink.heard == []
    assert [(r.name, r.level) for r in reports] == [("source", 0), ("sink", 2)]
    assert "vehicle/state" in reports[1].message


def test_a_stalled_daemon_does_nothing_more():
    sink = Sink()
    with Lockstep([Source(), sink]) as host:
        run(host, 1)
        host.publish(topics.STALL, msgs.String("source"))
        run(host, 20)
    assert len(sink.heard) == 1


def test_a_failure_ends_the_run_only_if_the_daemon_is_essential(caplog):
    source, sink = Source(), Sink()
    source.speed = 0.0
    with pytest.raises(ZeroDivisionError), Lockstep([source, sink]) as host:
        run(host, 1)
    assert sink.stopped

    sink.essential = False
    with Lockstep([source, sink]) as host:
        run(host, 20)
    assert caplog.text.count("the drive goes on without it") == 1


def test_a_daemon_can_touch_only_what_it_declares():
    with pytest.raises(KeyError):
        Sink().latest(topics.GROUND_TRUTH)


@pytest.mark.parametrize("hosts", [1, 2])
def test_ctrl_c_breaks_into_no_handler_however_often_it_is_pressed(hosts):
    class Interrupted(Daemon):
        name = "interrupted"

        @every(0.01)
        def work(self, now):
            signal.raise_signal(signal.SIGINT)
            done.append("work")

        def stop(self):
            signal.raise_signal(signal.SIGINT)
            done.append("stop")

    done, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), ExitStack() as stack:
        host, *_ = [stack.enter_context(Lockstep([Interrupted()])) for _ in range(hosts)]
        host.step()
        done.append("more")
    assert done == ["work", *["stop"] * hosts]
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_a_later_ctrl_c_breaks_into_a_handler_that_hangs(monkeypatch):
    class Hung(Daemon):
        name = "hung"

        @every(0.01)
        def work(self, now):
            for moment in (0.0, 1.0, 60.0):
                clock.append(moment)
                signal.raise_signal(signal.SIGINT)
            clock.append(None)

    clock, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(interrupts, "time", SimpleNamespace(monotonic=lambda: clock[-1]))
    with pytest.raises(KeyboardInterrupt), Lockstep([Hung()]) as host:
        host.step()
    signal.signal(signal.SIGINT, before)
    assert clock == [0.0, 1.0, 60.0]
