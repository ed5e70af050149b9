"""The launch's end of its nodes' lifelines. It kills a frozen process, which is then respawned."""

import contextlib
import hashlib
import os
import socket

import launch.logging
from launch import Action, LaunchContext
from launch.actions import RegisterEventHandler, SetEnvironmentVariable
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch.events.process import ProcessExited, ProcessStarted, SignalProcess, matches_pid

from beampilot_core import lifeline
from beampilot_core.errors import InputError

CHECK_PERIOD = 0.5  # s
# Checks are counted, not seconds, so that a launch which was itself suspended kills nothing.
FROZEN_CHECKS = 8


class Watchdog:
    """Only one can listen for a graph, so it also refuses a second copy of that graph."""

    def __init__(self, context: LaunchContext, namespace: str, part: str) -> None:
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        graph = f"{domain} {namespace} {part}"
        self._name = f"beampilot-{hashlib.sha256(graph.encode()).hexdigest()}"
        self._context = context
        self._running: dict[int, str] = {}  # each process's name
        self._missed: dict[int, int] = {}  # from its first sign of life, since loading takes long
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            self._socket.bind(lifeline.address(self._name))
        except OSError as error:
            self._socket.close()
            raise InputError(
                f"another beampilot runs in namespace {namespace} of ROS domain {domain}: "
                "end it, or give this one namespace:=NAME"
            ) from error

    def start(self) -> list[Action]:
        """Return the actions that must come before any process."""
        self._context.asyncio_loop.add_reader(self._socket, self._hear)
        self._check()
        return [
            SetEnvironmentVariable(lifeline.ADDRESS_VARIABLE, self._name),
            RegisterEventHandler(OnProcessStart(on_start=self._note_start)),
            RegisterEventHandler(OnProcessExit(on_exit=self._note_exit)),
            RegisterEventHandler(OnShutdown(on_shutdown=self._let_go)),
        ]

    def _note_start(self, event: ProcessStarted, context: LaunchContext) -> None:
        self._running[event.pid] = event.process_name

    def _note_exit(self, event: ProcessExited, context: LaunchContext) -> None:
        self._running.pop(event.pid, None)
        self._missed.pop(event.pid, None)

    def _hear(self) -> None:
        with contextlib.suppress(BlockingIOError, ValueError):
            if (pid := int(self._socket.recv(16))) in self._running:
                self._missed[pid] = 0

    def _check(self) -> None:
        for pid in self._missed:
            self._missed[pid] += 1
            if self._missed[pid] == FROZEN_CHECKS:
                silence = FROZEN_CHECKS * CHECK_PERIOD
                logger = launch.logging.get_logger(self._running[pid])
                logger.error(f"no sign of life for {silence:g} s")
                kill = SignalProcess(signal_number="SIGKILL", process_matcher=matches_pid(pid))
                self._context.emit_event_sync(kill)
        self._context.asyncio_loop.call_later(CHECK_PERIOD, self._check)

    def _let_go(self, event: object, context: LaunchContext) -> None:
        """End the nodes that the signal missed, such as those spawned just after a Ctrl-C."""
        if self._socket.fileno() >= 0:
            context.asyncio_loop.remove_reader(self._socket)
            self._socket.close()
