"""How a daemon asks something of another node: a service, or its parameters.

Nothing here waits. Each method may be called from any thread and returns a future, which a handler
may look at with `done()` but must never wait for. A request whose future is cancelled in time is
never made. Lockstep answers before its next tick, in the order asked, so drives stay repeatable.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from beampilot_core import cdr, msgs
from beampilot_core.settings import Setting
from beampilot_core.topics import M, R, Service


class UnansweredError(Exception):
    """The node is not running, or does not answer. The message is one line that says which."""


class Parameter(NamedTuple):
    about: Setting
    value: Any


def call_record(service: Service[M, R], request: M) -> msgs.ServiceCall:
    """Return what the serving node's host publishes of a request, so that a bag has it."""
    data = np.frombuffer(cdr.encode(request), np.uint8)
    return msgs.ServiceCall(service.name, data, cdr.definition(service.request))


class Client(ABC):
    """Each host has its own kind, and gives every daemon one as `self.client`."""

    def __init__(self, services: Collection[Service[Any, Any]]) -> None:
        self._services = services

    def call(self, service: Service[M, R], request: M) -> Future[R]:
        """Call one of the services that the daemon declares in `calls`."""
        if service not in self._services:
            raise KeyError(f"{service.name} is not among the daemon's `calls`")
        return self._call(service, request)

    @abstractmethod
    def parameters(self, node: str) -> Future[dict[str, Parameter]]:
        """Read a node's settings, with their declarations."""

    @abstractmethod
    def set_parameter(self, node: str, name: str, value: object) -> Future[None]:
        """Change a setting. If the node refuses, the future holds an `InputError` with why."""

    @abstractmethod
    def _call(self, service: Service[M, R], request: M) -> Future[R]: ...
