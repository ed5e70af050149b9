"""What every launch file needs: a graph as `Node` actions, and bad arguments as one clear line."""

import itertools
import json
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch_ros.actions import Node

from beampilot.processes import Placed, Process, processes, together
from beampilot.watchdog import Watchdog
from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError, unknown

if TYPE_CHECKING:  # it imports every daemon
    from beampilot.graph import Graph

BOOLEAN = ["true", "false", "True", "False"]
RESPAWN_DELAY, MAX_RESPAWNS = 0.5, 10  # s; the most for each process
COMMON_ARGUMENTS = (
    DeclareLaunchArgument("namespace", default_value="", description="For every node and topic."),
    DeclareLaunchArgument("params_file", default_value="", description="A ROS parameter file."),
    DeclareLaunchArgument(
        "discovery",
        default_value="LOCALHOST",
        choices=["LOCALHOST", "SUBNET", "SYSTEM_DEFAULT"],
        description="How far the graph can be seen, as ROS_AUTOMATIC_DISCOVERY_RANGE.",
    ),
)
WINDOW_ARGUMENT = DeclareLaunchArgument(
    "window", default_value="true", choices=BOOLEAN, description="Show the HUD, given a display."
)


def console_arguments(default: str) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(
            "console", default_value=default, choices=BOOLEAN, description="Serve the web console."
        ),
        DeclareLaunchArgument(
            "console_address",
            default_value="127.0.0.1",
            description="0.0.0.0 opens the console to the network, behind a token.",
        ),
    ]


def seed_of(given: Mapping[str, str]) -> int:
    """Return the `seed` argument; -1, for the scenario's own, if it is empty."""
    if given["seed"] and not given["seed"].isdecimal():
        raise InputError(f"seed must be a whole number, not {given['seed']!r}")
    return int(given["seed"] or -1)


def describe_launch(
    arguments: Sequence[DeclareLaunchArgument], build: Callable[[dict[str, str]], Iterable[Action]]
) -> LaunchDescription:
    """Return a description that hands its arguments' values to `build`."""
    declared = [*arguments, *COMMON_ARGUMENTS]

    def start(context: LaunchContext) -> list[Action]:
        # launch hears of a Ctrl-C by itself. A KeyboardInterrupt would only break what it is doing.
        signal.signal(signal.SIGINT, lambda *_: None)
        values = {each.name: context.launch_configurations[each.name] for each in declared}
        return [
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", values["discovery"]),
            # The matrices are tiny, and idle BLAS threads would spin on every core.
            SetEnvironmentVariable("OPENBLAS_NUM_THREADS", "1"),
            *_watchdog(context, values),
            *build(values),
        ]

    check = OpaqueFunction(function=_check_arguments, args=[declared, build.__code__.co_filename])
    return LaunchDescription([check, *declared, OpaqueFunction(function=start)])


def _watchdog(context: LaunchContext, values: Mapping[str, str]) -> list[Action]:
    if sys.platform != "linux":
        return []
    pushed = context.launch_configurations.get("ros_namespace", "")  # by a file that includes us
    namespace = PurePosixPath("/", pushed, values["namespace"])
    return Watchdog(context, str(namespace), values.get("only", "")).start()


def _check_arguments(
    context: LaunchContext, declared: Sequence[DeclareLaunchArgument], file: str
) -> None:
    """launch ignores an argument that nobody declared, and suggests nothing for a wrong choice."""
    choices = {each.name: each.choices for each in declared}
    # If another file includes ours, the names on the command line may be that file's.
    if {"beampilot", file} & set(sys.argv[1:]):
        for name in (word.partition(":=")[0] for word in context.argv if ":=" in word):
            if name not in choices:
                raise unknown("launch argument", name, choices)
    for name, value in context.launch_configurations.items():
        if choices.get(name) and value not in choices[name]:
            raise unknown(f"{name} value", value, choices[name])


def nodes(
    graph: "Graph",
    namespace: str,
    use_sim_time: bool,
    shared: Mapping[str, Collection[type[Daemon]]] | None = None,
) -> list[Node]:
    """Return the graph's processes. The launch ends with the drive, or when its window is shut.

    Each daemon has its own, except that each group in `shared` has one, labelled with its key.
    """
    return [
        _action(each) for each in processes(graph.values, namespace, use_sim_time, shared or {})
    ]


def container(label: str, members: Sequence[Placed], use_sim_time: bool) -> Node:
    """Return one process for several nodes, which may be in different namespaces."""
    return _action(together(label, members, use_sim_time))


def planned_apart(module: str, given: dict[str, str]) -> list[Action]:
    """Return what `module` plans, as a program that ends before any node starts.

    Checking a graph imports every daemon's libraries, and `ros2 launch` would keep their 70 MB for
    the whole drive. The program reads the arguments, and writes lines to log and `Process`es, all
    as JSON. If it fails, its error output is the reason.
    """
    command = [sys.executable, "-m", module]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    if done.returncode:
        raise InputError(done.stderr.strip())
    sys.stderr.write(done.stderr)
    notes, planned = json.loads(done.stdout)
    return [*(LogInfo(msg=note) for note in notes), *(_action(Process(*each)) for each in planned)]


def _action(process: Process) -> Node:
    lives = itertools.count(1)

    def end_launch(exited: object, context: LaunchContext) -> Shutdown | None:
        # Status 2 is bad input. Any other death is a fault, which the stack has to survive.
        status = getattr(exited, "returncode", None)
        refused = next(lives) == 1 and status == 2
        ends = process.keeps_time or refused or (status == 0 and process.ends_run)
        reason = f"{process.label} ended"
        return Shutdown(reason=reason) if ends and not context.is_shutdown else None

    # On a small computer, what only shows or records the drive must give way to what drives:
    # it gets a smaller share, and a message for it interrupts nobody.
    courtesy = "" if process.essential else " chrt --batch 0 nice -n 5"
    return Node(
        exec_name=process.label,  # in the log, which would otherwise show the prefix
        # An early Ctrl-C waits for the node's handler, instead of breaking into its imports.
        prefix=f"env --block-signal=INT{courtesy}" if sys.platform == "linux" else None,
        output="screen",
        on_exit=end_launch,
        respawn=not (process.essential and process.ends_run),  # which would play from the start
        respawn_delay=RESPAWN_DELAY,
        respawn_max_retries=MAX_RESPAWNS,
        **process.options,
    )
