"""What every launch file needs: a graph as `Node` actions, and bad arguments as one clear line."""

import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from beampilot.graph import Graph
from beampilot_core.daemon import Daemon, TimeKeeper
from beampilot_core.errors import InputError, unknown

_CLOCK = ("/clock", "clock")  # so that each namespace keeps its own time
BOOLEAN = ["true", "false", "True", "False"]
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


def describe_launch(
    arguments: Sequence[DeclareLaunchArgument], build: Callable[[dict[str, str]], Iterable[Action]]
) -> LaunchDescription:
    """Return a description that hands its arguments' values to `build`."""
    declared = [*arguments, *COMMON_ARGUMENTS]

    def start(context: LaunchContext) -> list[Action]:
        values = {each.name: context.launch_configurations[each.name] for each in declared}
        # launch itself ignores an argument that nobody declared, however near a miss it is.
        for given in _own_arguments(context):
            if given not in values:
                raise unknown("launch argument", given, values)
        return [
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", values["discovery"]),
            # The matrices are tiny, and idle BLAS threads would spin on every core.
            SetEnvironmentVariable("OPENBLAS_NUM_THREADS", "1"),
            *build(values),
        ]

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _own_arguments(context: LaunchContext) -> list[str]:
    """Return the names after `ros2 launch beampilot FILE`; none if another file includes us."""
    if "beampilot" not in sys.argv[1:]:
        return []
    return [word.partition(":=")[0] for word in context.argv if ":=" in word]


class Placed(NamedTuple):
    """A daemon, the settings that differ from its defaults, and its node's namespace."""

    daemon: type[Daemon]
    values: Mapping[str, object]
    namespace: str


def nodes(
    graph: Graph,
    namespace: str,
    use_sim_time: bool,
    shared: Mapping[str, Collection[type[Daemon]]] | None = None,
) -> list[Node]:
    """Return the graph's processes. The launch ends with the drive, or when its window is shut.

    Each daemon has its own, except that each group in `shared` has one, labelled with its key.
    """
    alone = {daemon: Placed(daemon, values, namespace) for daemon, values in graph.values.items()}
    containers = [
        container(name, members, use_sim_time)
        for name, group in (shared or {}).items()
        if (members := [alone.pop(daemon) for daemon in graph.values if daemon in group])
    ]
    return [*containers, *(_node(placed, use_sim_time) for placed in alone.values())]


def container(name: str, members: Sequence[Placed], use_sim_time: bool) -> Node:
    """Return one process for several nodes, which may be in different namespaces."""
    words = []
    for daemon, values, namespace in members:
        words += [f"{daemon.__module__}:{daemon.__name__}", "--ros-args", "-r", ":=".join(_CLOCK)]
        if path := _checked(namespace).lstrip("/"):
            words += ["-r", f"__ns:=/{path}"]
        for key, value in {**values, "use_sim_time": use_sim_time}.items():
            # JSON is YAML with its text quoted, so a folder named `2027` or `no` stays text.
            words += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        words.append("--")
    daemons = [member.daemon for member in members]
    return _process(name, daemons, "beampilot_core", "container", arguments=words)


def _node(placed: Placed, use_sim_time: bool) -> Node:
    daemon, values, namespace = placed
    return _process(
        daemon.name,
        [daemon],
        daemon.package(),
        daemon.executable(),
        name=daemon.name,
        namespace=_checked(namespace),
        # Typed, or launch would read a folder named `2027` or `no` as YAML.
        parameters=[
            {key: ParameterValue(v, value_type=type(v)) for key, v in values.items()},
            {"use_sim_time": use_sim_time},
        ],
        remappings=[_CLOCK],
    )


def _process(
    label: str, daemons: Sequence[type[Daemon]], package: str, executable: str, **options: object
) -> Node:
    def end_launch(exited: object, context: LaunchContext) -> Shutdown | None:
        # Status 2 is bad input. Any other death is a fault, which the stack has to survive.
        status = getattr(exited, "returncode", None)
        ends = status == 2 or any(
            issubclass(daemon, TimeKeeper) or (status == 0 and daemon.ends_run)
            for daemon in daemons
        )
        return Shutdown(reason=f"{label} ended") if ends and not context.is_shutdown else None

    # On a small computer, what only shows or records the drive must give way to what drives.
    courtesy = "" if any(daemon.essential for daemon in daemons) else " nice -n 5"
    return Node(
        package=package,
        executable=executable,
        exec_name=label,  # in the log, which would otherwise show the prefix
        # An early Ctrl-C waits for the node's handler, instead of breaking into its imports.
        prefix=f"env --block-signal=INT{courtesy}" if sys.platform == "linux" else None,
        output="screen",
        on_exit=end_launch,
        **options,
    )


def _checked(namespace: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
        raise InputError(f"namespace {namespace!r} may hold only letters, digits, _ and /")
    return namespace.rstrip("/")
