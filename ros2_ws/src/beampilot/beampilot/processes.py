"""A graph as the processes that ROS is to start. These are plain data, and need no ROS."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from beampilot_core.daemon import Daemon, TimeKeeper
from beampilot_core.errors import InputError

_CLOCK = ("--remap", "/clock:=clock")  # so that each namespace keeps its own time


class Placed(NamedTuple):
    """A daemon, the settings that differ from its defaults, and its node's namespace."""

    daemon: type[Daemon]
    values: Mapping[str, object]
    namespace: str


class Process(NamedTuple):
    label: str
    options: dict[str, Any]  # for launch_ros's `Node`
    essential: bool  # these three: whether any of its daemons is so
    keeps_time: bool
    ends_run: bool


def processes(
    daemons: Mapping[type[Daemon], Mapping[str, object]],
    namespace: str,
    use_sim_time: bool,
    shared: Mapping[str, Collection[type[Daemon]]],
) -> list[Process]:
    """Give each group in `shared` a process, labelled with its key, and each other daemon one."""
    alone = {daemon: Placed(daemon, values, namespace) for daemon, values in daemons.items()}
    containers = [
        together(label, members, use_sim_time)
        for label, group in shared.items()
        if (members := [alone.pop(daemon) for daemon in daemons if daemon in group])
    ]
    return [*containers, *(_alone(placed, use_sim_time) for placed in alone.values())]


def together(label: str, members: Sequence[Placed], use_sim_time: bool) -> Process:
    """Return one process for several nodes, which may be in different namespaces."""
    words = []
    for daemon, values, namespace in members:
        words += [f"{daemon.__module__}:{daemon.__name__}", "--ros-args"]
        if path := _checked(namespace).lstrip("/"):
            words += ["--remap", f"__ns:=/{path}"]
        words += [*_ros_arguments(values, use_sim_time), "--"]
    daemons = [member.daemon for member in members]
    return _process(
        label,
        daemons,
        package="beampilot_core",
        executable="container",
        arguments=words,
        # Or glibc keeps a heap for each thread, and what one frees is of no use to the next.
        additional_env={"MALLOC_ARENA_MAX": "1"},
    )


def _alone(placed: Placed, use_sim_time: bool) -> Process:
    daemon, values, namespace = placed
    return _process(
        daemon.name,
        [daemon],
        package=daemon.package(),
        executable=daemon.executable(),
        name=daemon.name,
        namespace=_checked(namespace),
        ros_arguments=_ros_arguments(values, use_sim_time),
    )


def _ros_arguments(values: Mapping[str, object], use_sim_time: bool) -> list[str]:
    words = list(_CLOCK)
    for key, value in {**values, "use_sim_time": use_sim_time}.items():
        # JSON is YAML with its text quoted, so a folder named `2027` or `no` stays text.
        words += ["--param", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    return words


def _process(label: str, daemons: Sequence[type[Daemon]], **options: object) -> Process:
    return Process(
        label,
        options,
        any(daemon.essential for daemon in daemons),
        any(issubclass(daemon, TimeKeeper) for daemon in daemons),
        any(daemon.ends_run for daemon in daemons),
    )


def _checked(namespace: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
        raise InputError(f"namespace {namespace!r} may hold only letters, digits, _ and /")
    return namespace.rstrip("/")
