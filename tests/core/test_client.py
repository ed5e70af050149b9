"""Daemons that ask things of one another, on both hosts that need no ROS."""

import threading
from dataclasses import dataclass

import pytest

from beampilot_core import msgs, topics
from beampilot_core.client import UnansweredError
from beampilot_core.daemon import Daemon, every, serves
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.settings import setting
from beampilot_core.wall_clock import WallClock


@dataclass(frozen=True)
class Settings:
    gain: float = setting(1.0, low=0.0, high=5.0, unit="1/s", doc="Free to change.")
    grip: float = setting(1.0, low=0.0, high=5.0, disengaged=True, doc="Could upset the car.")
    port: int = setting(1, low=0, high=9, fixed=True, doc="Read once.")


class Server(Daemon):
    name = "server"
    writes = (topics.BLINKER,)
    essential = False
    settings: Settings

    @serves(topics.SET_SPEED)
    def set_speed(self, now, request):
        self.thread = threading.current_thread().name
        return msgs.SetSpeedResponse(True, f"{1 / request.speed:g} at {now:.2f}")

    @every(0.05)
    def blink(self, now):
        self.publish(topics.BLINKER, msgs.Blinker())


class Asker(Daemon):
    name = "asker"
    calls = (topics.SET_SPEED, topics.CANCEL)
    slow = True


@pytest.fixture
def pair():
    server, asker = Server(), Asker()
    with Lockstep([server, asker]) as host:
        yield host, server, asker.client


def answered(host, future):
    host.step()
    return future.result(0)


def test_lockstep_answers_before_the_next_tick_and_never_at_once(pair):
    host, _, client = pair
    host.step()
    future = client.call(topics.SET_SPEED, msgs.SetSpeedRequest(4.0))
    assert not future.done()
    assert answered(host, future).message == "0.25 at 0.01"


def test_a_daemon_calls_only_what_it_declares(pair):
    with pytest.raises(KeyError, match="engage"):
        pair[2].call(topics.ENGAGE, msgs.TriggerRequest())


def test_absent_and_failed_nodes_are_named(pair):
    host, _, client = pair
    with pytest.raises(UnansweredError, match="no running node serves cancel"):
        answered(host, client.call(topics.CANCEL, msgs.TriggerRequest()))
    for speed in (0.0, 1.0):  # the first makes it fail
        with pytest.raises(UnansweredError, match="server has stopped"):
            answered(host, client.call(topics.SET_SPEED, msgs.SetSpeedRequest(speed)))


def test_parameters_are_read_and_set_unless_cancelled(pair):
    host, server, client = pair
    answered(host, client.set_parameter("server", "gain", 3))
    client.set_parameter("server", "gain", 4).cancel()
    about, value = answered(host, client.parameters("server"))["gain"]
    assert (about.unit, about.high, value, server.settings.gain) == ("1/s", 5.0, 3.0, 3.0)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [("gain", 6, "0 to 5 1/s"), ("gian", 1, "did you mean"), ("port", 2, "read-only")],
)
def test_a_bad_change_is_refused_and_the_node_goes_on(pair, name, value, said):
    host, server, client = pair
    with pytest.raises(InputError, match=said):
        answered(host, client.set_parameter("server", name, value))
    assert server.settings == Settings()
    answered(host, client.set_parameter("server", "gain", 2))


@pytest.mark.parametrize("status", [{"state": 1}, {"state": 2}, {"resuming": True}])
def test_the_node_itself_refuses_an_unsafe_change_while_the_stack_drives(pair, status):
    host, server, _ = pair
    host.publish(topics.STATUS, msgs.DriveStatus(**status))
    with pytest.raises(InputError, match="while engaged"):
        server.change({"gain": 2, "grip": 2})
    assert server.settings == Settings()
    server.change({"gain": 2, "grip": 1})  # as loading a whole file of them does
    host.publish(topics.STATUS, msgs.DriveStatus())
    server.change({"grip": 3})
    assert server.settings == Settings(2, 3)


def test_on_the_wall_clock_a_request_runs_on_its_daemons_thread():
    server, asker = Server(), Asker()
    host = WallClock([server, asker])
    future = asker.client.call(topics.SET_SPEED, msgs.SetSpeedRequest(2.0))
    future.add_done_callback(lambda _: host.stop())
    host.run()
    assert (future.result(0).success, server.thread) == (True, "control")


def test_diagnostics_give_the_rate_of_each_topic_written(pair):
    host, reports = pair[0], []
    host.watch(topics.DIAGNOSTICS, lambda report: reports.extend(report.status))
    for _ in range(101):
        host.step()
    assert [(pair.key, pair.value) for pair in reports[2].values] == [
        ("rate of control/blinker", "20.0")
    ]
