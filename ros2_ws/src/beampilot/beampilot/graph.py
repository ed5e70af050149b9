"""Which daemons make up a drive, and with what settings. Both hosts start from this."""

import dataclasses
import importlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError, unknown
from beampilot_core.params_file import EVERY_NODE as EVERY_NODE
from beampilot_core.recorder import Recorder
from beampilot_core.settings import build, describe
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud
from beampilot_hud.rviz.markers import Markers
from beampilot_hud.speaker import Speaker
from beampilot_hud.video import Film
from beampilot_hud.window import Window
from beampilot_navigation.journal import Journal
from beampilot_navigation.navigator import Navigator
from beampilot_navigation.routing.router import Router
from beampilot_perception.bsm import Bsm
from beampilot_perception.calibration.node import Calibration
from beampilot_perception.model import Model
from beampilot_perception.radar import Radar
from beampilot_perception.tracking.node import Tracker
from beampilot_planning.controller import Controller
from beampilot_planning.departures import Departures
from beampilot_planning.learning.learner import Learner
from beampilot_planning.planner import Planner
from beampilot_planning.pose_filter import PoseFilter
from beampilot_planning.supervisor import Supervisor
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.ideal_model import IdealModel
from beampilot_simulator.scenario import ScenarioSettings, StoryScenario
from beampilot_simulator.simulator import Simulator
from beampilot_simulator.worlds import make_road

# The stack itself, which is the same for every backend. Lockstep fires timers in this order.
ASSIST: tuple[type[Daemon], ...] = (
    *(PoseFilter, Tracker, Learner, Planner, Supervisor, Controller),
    Departures,
)
ROUTE: tuple[type[Daemon], ...] = (Router, Navigator, Journal)  # what trips add
DAEMONS: tuple[type[Daemon], ...] = (
    *(Simulator, Camera, Model, Calibration, IdealModel, Radar, Bsm),
    *(*ROUTE, *ASSIST, Hud, Window, Speaker, Film, Console, Markers, Recorder),
)


class Graph:
    """Daemon classes, each with the settings that differ from its defaults."""

    def __init__(self, daemons: Iterable[type[Daemon]]) -> None:
        self.values: dict[type[Daemon], dict[str, Any]] = {daemon: {} for daemon in daemons}

    def copy(self) -> "Graph":
        twin = Graph(())
        twin.values = dict(self.values)  # `set` replaces a node's values, and never edits them
        return twin

    def add(self, daemon: type[Daemon], **values: object) -> None:
        self.values[daemon] = {}
        self.set(daemon.name, values)

    def replace(self, old: type[Daemon], new: type[Daemon]) -> None:
        """Put `new` in the place of `old`, with its settings."""
        self.values = {new if kind is old else kind: v for kind, v in self.values.items()}

    def remove(self, daemon: type[Daemon]) -> None:
        self.values.pop(daemon, None)

    def split(self, only: Collection[str], remote: Collection[str]) -> None:
        """Keep this computer's share of the graph: the nodes in `only`, if any, but no `remote`."""
        kept, dropped = ({self.named(name) for name in names} for names in (only, remote))
        for daemon in list(self.values):
            if daemon in dropped or (kept and daemon not in kept):
                self.remove(daemon)

    def named(self, name: str) -> type[Daemon]:
        for daemon in self.values:
            if daemon.name == name:
                return daemon
        raise unknown("node", name, (daemon.name for daemon in self.values))

    def set(self, name: str, values: Mapping[str, object]) -> None:
        """Check and apply one node's settings. `EVERY_NODE` is each node that has the setting."""
        if name == EVERY_NODE:
            for key, value in values.items():
                for owner in self._owners(key):
                    self.set(owner.name, {key: value})
            return
        daemon = self.named(name)
        merged = {**self.values[daemon], **values}
        settings = dataclasses.asdict(build(daemon.interface().settings, merged, name))
        self.values[daemon] = {key: settings[key] for key in merged}

    def _owners(self, key: str) -> list[type[Daemon]]:
        keys = {daemon: describe(daemon.interface().settings) for daemon in self.values}
        if owners := [daemon for daemon, known in keys.items() if key in known]:
            return owners
        raise unknown("key", key, {name for known in keys.values() for name in known})

    def daemons(self) -> list[Daemon]:
        """Make the daemons, for the lockstep host."""
        return [kind(kind.interface().settings(**values)) for kind, values in self.values.items()]


def add_window(graph: Graph, **values: object) -> None:
    """Show and sound the HUD on this computer. The keys drive only a simulator's car."""
    simulated = any(issubclass(daemon, Simulator) for daemon in graph.values)
    graph.add(Window, driving_keys=simulated, **values)
    graph.add(Speaker)


def sim_graph(
    scenario: str,
    seed: int = -1,
    out: Path | None = None,
    record: bool = False,
    via: str = "",
    choices: Mapping[str, str] | None = None,
) -> Graph:
    """Return the built-in simulator and the stack. The summary and the bag go under `out`.

    `via` names a module of `beampilot.via`, to put that backend's real code between the two.
    `choices` are further `ScenarioSettings`.
    """
    chosen = {"scenario": scenario, "seed": seed, **(choices or {})}
    settings = build(ScenarioSettings, chosen, "")
    loaded = settings.load()
    if settings.driver != "stack":
        return _without_stack(chosen | {"seed": loaded.seed}, out, record, via)
    if via and (loaded.ego.driven_by != "stack" or isinstance(loaded, StoryScenario)):
        raise InputError(f"{scenario}: --via needs a scenario that the stack drives from its start")
    sensors = loaded.ego.sensors
    cameras = (Camera, Model, Calibration) if "camera" in sensors else (IdealModel,)
    senses: tuple[type[Daemon], ...] = (*cameras, *((Radar,) if "radar" in sensors else ()), Bsm)
    if loaded.map and loaded.trip and "truth" in sensors:  # it goes by the world's own boxes
        senses = ()
    graph = Graph((Simulator, *senses, *(ROUTE if loaded.trip else ()), *ASSIST))
    graph.set(EVERY_NODE, chosen | {"seed": loaded.seed})
    graph.set(Learner.name, {"folder": ""})  # every scenario starts from a clean state
    if Model in senses and not (loaded.map and loaded.trip):  # as its driver would know
        graph.set(Model.name, {"keep": (loaded.road or make_road(loaded).layout).keep})
    _write_to(graph, out, record)
    try:
        if via:  # imported only now, because each needs libraries of its own
            importlib.import_module(f"beampilot.via.{via}").reroute(graph, loaded, out)
        graph.set(Planner.name, {"profile": loaded.ego.profile})
        # The nodes that only show or record a drive are valid names even when they do not run.
        names = {daemon.name for daemon in graph.values} - {Simulator.name} | {
            d.name for d in DAEMONS if not d.essential
        }
        for event in loaded.events:
            if event.stall is not None and event.stalled_node not in names:
                raise unknown("node to stall", event.stall, names)
    except InputError as error:
        raise InputError(f"{scenario}: {error}") from error
    return graph


def _without_stack(chosen: Mapping[str, object], out: Path | None, record: bool, via: str) -> Graph:
    if via:
        raise InputError(f"--via needs the stack, which --driver {chosen['driver']} leaves out")
    graph = Graph((Simulator,))
    graph.set(Simulator.name, chosen)
    _write_to(graph, out, record)
    return graph


def _write_to(graph: Graph, out: Path | None, record: bool) -> None:
    if out:
        graph.set(Simulator.name, {"summary": str(out / "summary.json")})
        if record:
            graph.add(Recorder, folder=str(out / "bag"))
