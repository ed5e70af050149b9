"""Run one daemon as a ROS 2 process."""

import signal
import sys

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from beampilot_core.daemon import Daemon, TimeKeeper
from beampilot_core.errors import InputError
from beampilot_core.ros.node import DaemonNode
from beampilot_core.ros.time_keeper import TimeKeeperNode

_ENDING = (signal.SIGINT, signal.SIGTERM)
_SIGNAL_POLL = 0.1  # s; Python runs signal handlers only while it runs Python


def run(daemon_type: type[Daemon]) -> int:
    """Spin the daemon's node until SIGINT or SIGTERM, and return the exit status."""
    # Only noting the signal lets the handler at work finish, however many signals follow.
    signals: list[int] = []
    for number in _ENDING:
        signal.signal(number, lambda received, _: signals.append(received))
    if sys.platform == "linux":  # the launch files hold SIGINT back until here
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = (TimeKeeperNode if issubclass(daemon_type, TimeKeeper) else DaemonNode)(daemon_type)
    except InputError as error:
        print(f"{daemon_type.name}: {error}", file=sys.stderr)
        return 2
    # The default executor rebuilds its wait set in Python, at four times the CPU.
    executor = EventsExecutor()
    executor.add_node(node)

    ended = executor.create_future()

    def check_for_end() -> None:
        if (signals or node.daemon.finished) and not ended.done():
            ended.set_result(node.daemon.exit_status() if node.daemon.finished else 0)

    node.create_timer(_SIGNAL_POLL, check_for_end, clock=node.steady_clock)
    try:
        executor.spin_until_future_complete(ended)
    finally:
        for number in _ENDING:  # Python drops its handlers as it exits
            signal.signal(number, signal.SIG_IGN)
        node.daemon.stop()
        executor.shutdown()
        node.destroy_node()
        rclpy.try_shutdown()
    return int(ended.result())
