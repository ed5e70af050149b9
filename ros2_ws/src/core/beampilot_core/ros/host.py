"""Run daemons as ROS 2 nodes in this process: one alone, or several where memory is short."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, NoReturn

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from beampilot_core import lifeline
from beampilot_core.daemon import Daemon, TimeKeeper
from beampilot_core.errors import InputError
from beampilot_core.interrupts import ENDING
from beampilot_core.params_file import check_addressees
from beampilot_core.punctual import punctual, run_first
from beampilot_core.ros.node import DaemonNode
from beampilot_core.ros.time_keeper import TimeKeeperNode

# As it closes, each of Cyclone's writers would wait a second for a reader that has been killed.
BRIEF_LINGER = "<Internal><WriterLingerDuration>30ms</WriterLingerDuration></Internal>"


class Guest(NamedTuple):
    daemon: type[Daemon]
    arguments: Sequence[str] = ()  # ROS arguments for this node alone


def run(daemon_type: type[Daemon]) -> int:
    """Spin the daemon's node until SIGINT or SIGTERM, and return the exit status."""
    try:
        check_addressees(daemon_type.name, sys.argv)
    except InputError as error:
        print(f"{daemon_type.name}: {error}", file=sys.stderr)
        return 2
    return run_together([Guest(daemon_type)], sys.argv)


def run_together(guests: Sequence[Guest], arguments: Sequence[str]) -> int:
    """Spin until a signal comes, the launch ends, any daemon finishes or all have failed.

    Each slow daemon has a thread to itself, on which it is also started and stopped.
    Return the exit status.
    """
    # Only noting the signal lets the handler at work finish, however many signals follow.
    signals: list[int] = []
    for number in ENDING:
        signal.signal(number, lambda received, _: signals.append(received))
    if sys.platform == "linux":  # the launch files hold SIGINT back until here
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING)
    # rosidl would load its code generator and two parsers along with the first message type.
    sys.modules["rosidl_generator_py.generate_py_impl"] = None  # type: ignore[assignment]
    # The user's own settings come last, and so win.
    os.environ["CYCLONEDDS_URI"] = f"{BRIEF_LINGER},{os.environ.get('CYCLONEDDS_URI', '')}"
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # such as for `-p min_gap=3`, with no colon
        print("bad ROS arguments:", *str(error).split(), file=sys.stderr)
        return 2

    quick = [guest for guest in guests if not guest.daemon.slow]
    groups = [*[quick] * bool(quick), *([guest] for guest in guests if guest.daemon.slow)]
    first, *others = lanes = [_Lane(group) for group in groups]
    closing = threading.Event()

    def status() -> int | None:
        nodes = [node for lane in lanes for node in lane.nodes]
        if finished := [node.daemon for node in nodes if node.daemon.finished]:
            return finished[0].exit_status()
        if any(isinstance(node.failure, InputError) for node in nodes):
            return 2
        # With its time keeper gone, the rest of the process would wait for ever.
        timeless = any(node.failure for node in nodes if isinstance(node, TimeKeeperNode))
        return 1 if timeless or all(node.failure for node in nodes) else None

    try:
        with contextlib.ExitStack() as stack:
            stack.callback(rclpy.try_shutdown)
            stack.callback(first.close)
            first.open()
            threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in others]
            for lane, thread in zip(others, threads, strict=True):
                stack.callback(thread.submit, lane.close)
                thread.submit(lane.open).result()  # one at a time: they share the codecs
            stack.callback(closing.set)
            stack.enter_context(punctual())
            if len(quick) == len(guests) and any(guest.daemon.urgent for guest in quick):
                run_first()
            # What only shows or records the drive is not worth restarting a process that drives.
            nodes = [node for lane in lanes for node in lane.nodes]
            watched = [node for node in nodes if node.daemon.essential] or nodes
            lifeline.hold(lambda: [node.calls for node in watched], closing.set)
            spins: list[Future[None]] = [
                thread.submit(lane.spin, closing.is_set)
                for lane, thread in zip(others, threads, strict=True)
            ]
            first.spin(lambda: bool(signals) or closing.is_set() or status() is not None)
        for spin in spins:
            spin.result()
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return status() or 0


def leave(status: int) -> NoReturn:
    """End the process. Its files are closed, and Python would take 0.1 s more to free the rest."""
    with contextlib.suppress(OSError):  # the launch that read them may be gone
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


class _Lane:
    """The nodes that share one thread and its executor."""

    def __init__(self, guests: Sequence[Guest]) -> None:
        self._guests = guests
        self.nodes: list[DaemonNode] = []
        # The default executor rebuilds its wait set in Python, at four times the CPU.
        self._executor = EventsExecutor()

    def open(self) -> None:
        for daemon, arguments in self._guests:
            kind = TimeKeeperNode if issubclass(daemon, TimeKeeper) else DaemonNode
            try:
                self.nodes.append(kind(daemon, arguments))
            except InputError as error:
                raise InputError(f"{daemon.name}: {error}") from error
            self._executor.add_node(self.nodes[-1])

    def spin(self, over: Callable[[], bool]) -> None:
        ended, node = self._executor.create_future(), self.nodes[0]

        def check_for_end() -> None:
            if over() and not ended.done():
                ended.set_result(None)

        node.on_beat = check_for_end  # Python runs signal handlers only while it runs Python
        self._executor.spin_until_future_complete(ended)

    def close(self) -> None:
        for node in self.nodes:
            node.stop_daemon()
        self._executor.shutdown()
        for node in self.nodes:
            node.destroy_node()
