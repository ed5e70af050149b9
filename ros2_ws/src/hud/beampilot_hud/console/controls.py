"""All that a browser may do to the stack. The page only mirrors these rules."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from beampilot_core import msgs, topics
from beampilot_core.client import Client, Parameter, UnansweredError
from beampilot_core.errors import InputError, unknown
from beampilot_core.files import user_path
from beampilot_core.params_saving import save_settings
from beampilot_core.settings import Setting, build, setting
from beampilot_core.topics import Service
from beampilot_hud.console.snapshot import Snapshot

T = TypeVar("T")

PATIENCE = 3.0  # s for a node to answer
FAR = 1e7  # m, beyond any map
# None of these makes a car move or steer, so they are all that a real one can be asked.
HARMLESS = (topics.CANCEL, topics.RESET_LEARNED, topics.RESET_CALIBRATION)
SERVICES: tuple[Service[Any, Any], ...] = (
    *(*HARMLESS, topics.ENGAGE, topics.SET_SPEED, topics.SIGNAL, topics.START_TRIP),
    *(topics.CANCEL_TRIP, topics.PAUSE_TRIP, topics.RESUME_TRIP),
)


@dataclass(frozen=True)
class _Nothing:
    def request(self) -> msgs.Message:
        return msgs.TriggerRequest()


@dataclass(frozen=True)
class _Speed(_Nothing):
    speed: float = setting(unit="m/s", low=0.0, high=100.0, doc="To cruise at.")

    def request(self) -> msgs.Message:
        return msgs.SetSpeedRequest(self.speed)


@dataclass(frozen=True)
class _Side(_Nothing):
    side: int = setting(low=-1, high=1, doc="As Blinker.side.")

    def request(self) -> msgs.Message:
        return msgs.SignalRequest(msgs.Blinker(self.side))


@dataclass(frozen=True)
class _Goal(_Nothing):
    x: float = setting(unit="m", low=-FAR, high=FAR, doc="In the map.")
    y: float = setting(unit="m", low=-FAR, high=FAR, doc="In the map.")
    z: float = setting(0.0, unit="m", low=-FAR, high=FAR, doc="In the map.")

    def request(self) -> msgs.Message:
        return msgs.StartTripRequest([msgs.Point(self.x, self.y, self.z)])


_ARGUMENTS: dict[Service[Any, Any], type[_Nothing]] = {
    topics.SET_SPEED: _Speed,
    topics.SIGNAL: _Side,
    topics.START_TRIP: _Goal,
}


def lock_on(about: Setting) -> str:
    """Return why the console never changes a setting; nothing if it may."""
    if about.name == "transmit":  # however some node may come to declare it
        return "it is chosen only by whoever starts the stack"
    if about.fixed:
        return "it is set at the start"
    if not about.choices and about.kind not in (bool, int, float):
        return "text could name a file or a program"
    return ""


class Controls:
    """Used on the server's thread. A refusal is an `InputError` that gives the reason."""

    def __init__(self, client: Client, snapshot: Callable[[], Snapshot], save_to: str) -> None:
        self._client = client
        self.snapshot = snapshot
        self.save_to = save_to
        self.unsaved: dict[tuple[str, str], object] = {}
        self._declared: dict[str, dict[str, Parameter]] = {}  # reading takes ROS three round trips

    async def call(self, name: str, arguments: object) -> str:
        """Call a service, and return what it says."""
        services = {service.name: service for service in SERVICES}
        if (service := services.get(name)) is None:
            raise unknown("service", name, services)
        if service not in HARMLESS and not self.snapshot().simulated:
            raise InputError("the console drives only a simulated car: use the car's own controls")
        request = build(_ARGUMENTS.get(service, _Nothing), arguments, "").request()
        response = await _answer(self._client.call(service, request), name)
        if not response.success:
            raise InputError(response.message or f"{name} failed")
        return str(response.message)

    async def parameters(self, node: str) -> dict[str, Parameter]:
        if node not in (running := self.snapshot().settings):
            raise unknown("node", node, running)
        self._declared[node] = await _answer(self._client.parameters(node), node)
        return self._declared[node]

    async def change(self, node: str, name: str, value: object) -> str:
        """Change a setting. Whether that is safe just now is for its node to say."""
        if name not in self._declared.get(node, ()) and name not in await self.parameters(node):
            raise unknown("setting", name, self._declared[node])
        about = self._declared[node][name].about
        if reason := lock_on(about):
            raise InputError(f"{node}.{name} cannot be changed here: {reason}")
        value = about.check(value, f"{node}.{name}")
        await _answer(self._client.set_parameter(node, name, value), node)
        self.unsaved[node, name] = value
        return f"{node}.{name} is in force"

    async def save(self) -> str:
        """Write what was changed here into the one file that was named at the start."""
        if not self.save_to:
            raise InputError("there is no file to save to: start the console with save_to")
        if not self.unsaved:
            return "there is nothing new to save"
        save_settings(user_path(self.save_to), self.unsaved)
        self.unsaved = {}
        return f"saved to {self.save_to}"


async def _answer(future: Future[T], name: str) -> T:
    try:
        # Giving up cancels the request, so a node that wakes later does not act on it.
        return await asyncio.wait_for(asyncio.wrap_future(future), PATIENCE)
    except asyncio.TimeoutError as error:
        raise UnansweredError(f"{name} gave no answer in {PATIENCE:g} s") from error
