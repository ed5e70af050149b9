"""The two ways that users change settings: `--set`, and ROS parameter files."""

import contextlib
import logging
from collections.abc import Iterable
from pathlib import Path

from beampilot.graph import DAEMONS, EVERY_NODE, Graph
from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError
from beampilot_core.files import read_yaml, user_path
from beampilot_core.params_file import OWNED_BY_ROS, config_folder, sections
from beampilot_core.settings import describe
from beampilot_core.yaml_text import parse_yaml
from beampilot_hud.console.node import Console


def settings_file(graph: Graph, given: Path | None, backend: str) -> Path | None:
    """Return the parameter file to read, if any, and have the graph's console save to that.

    Without a given one, each backend has its own, so that a game's tuning never reaches a car.
    """
    path = user_path(given) if given else config_folder() / f"{backend}.yaml"
    if Console in graph.values:
        graph.set(Console.name, {"save_to": str(path.absolute())})
    if not given and path.exists():
        logging.getLogger("settings").warning(f"using those saved in {path}")
    return path if given or path.exists() else None


def apply_overrides(
    graph: Graph, params_file: Path | None, assignments: Iterable[str] = ()
) -> None:
    """Apply a parameter file, if there is one, and then the assignments."""
    if params_file:
        _apply_file(graph, user_path(params_file))
    for assignment in assignments:
        _apply_assignment(graph, assignment)


def _apply_assignment(graph: Graph, assignment: str) -> None:
    """Apply `node.setting=VALUE`."""
    target, equals, text = assignment.partition("=")
    node, dot, key = target.strip().partition(".")
    if not (equals and dot):
        owners = [f"{owner.name}.{node}" for owner in _owners(graph.values, EVERY_NODE, node)]
        hint = f"; did you mean '{owners[0]}'?" if owners else ""
        raise InputError(f"--set takes NODE.SETTING=VALUE, not {assignment!r}{hint}")
    if node in {daemon.name for daemon in DAEMONS} - {daemon.name for daemon in graph.values}:
        raise InputError(f"--set {target}: the node {node} does not run in this drive")
    about = describe(graph.named(node).interface().settings).get(key)
    is_text = about is None or about.kind is str or about.choices
    value = text if is_text else parse_yaml(text, f"--set {target}")
    _set(graph, node, key, text if value is None else value)


def _apply_file(graph: Graph, path: Path) -> None:
    """Apply a ROS 2 parameter file. One file serves any graph.

    So namespaces are ignored, and the settings of a node that is not running are only checked.
    """
    contents = read_yaml(path)
    try:
        for node, values in sections(contents or {}):
            for key, value in values.items():
                # The backend chooses the clock, for every node at once.
                if key not in OWNED_BY_ROS and value is not None:
                    _set(_graph_with(graph, node, key), node, key, value)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _graph_with(graph: Graph, node: str, key: str) -> Graph:
    """Return `graph` if it has the setting, or else one in which to check it."""
    if _owners(graph.values, node, key):
        return graph
    known = (*graph.values, *DAEMONS)  # each backend has a `camera`, and ours is the likeliest
    if not _owners(known, node, key):
        # Without their libraries, the other backends' nodes cannot run here either.
        with contextlib.suppress(ModuleNotFoundError):
            from beampilot import catalog

            known += catalog.DAEMONS
    return Graph(_owners(known, node, key)[:1] or known)


def _set(graph: Graph, node: str, key: str, value: object) -> None:
    if key == "scenario":  # or the camera would show one road while the car drove another
        raise InputError(f"{node}.scenario cannot be set for one node: name it on the command line")
    owners = _owners(graph.values, EVERY_NODE, key)
    if len(owners) == 1 and node != EVERY_NODE and graph.named(node) not in owners:
        raise InputError(f"unknown key '{node}.{key}'; did you mean '{owners[0].name}.{key}'?")
    graph.set(node, {key: value})


def _owners(daemons: Iterable[type[Daemon]], node: str, key: str) -> list[type[Daemon]]:
    named = (daemon for daemon in daemons if node in (daemon.name, EVERY_NODE))
    return [daemon for daemon in named if key in describe(daemon.interface().settings)]
