"""What every launch file needs: a graph as `Node` actions, and bad arguments as one clear line."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from beampilot.graph import Graph
from beampilot_core.daemon import Daemon, TimeKeeper
from beampilot_core.errors import InputError, unknown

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


def nodes(graph: Graph, namespace: str, use_sim_time: bool) -> list[Node]:
    """Return a node for each daemon. The launch ends with the drive, or when its window is shut."""
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", namespace, re.ASCII):
        raise InputError(f"namespace {namespace!r} may hold only letters, digits, _ and /")
    return [
        Node(
            package=daemon.package(),
            executable=daemon.executable(),
            name=daemon.name,
            exec_name=daemon.name,  # its label in the log, which would otherwise be the prefix
            namespace=namespace.rstrip("/"),
            # Typed, or launch would read a folder named `2027` or `no` as YAML.
            parameters=[
                {key: ParameterValue(v, value_type=type(v)) for key, v in values.items()},
                {"use_sim_time": use_sim_time},
            ],
            remappings=[("/clock", "clock")],  # so that each namespace keeps its own time
            # An early Ctrl-C waits for the node's handler, instead of breaking into its imports.
            prefix="env --block-signal=INT" if sys.platform == "linux" else None,
            output="screen",
            on_exit=_on_exit(daemon),
        )
        for daemon, values in graph.values.items()
    ]


def _on_exit(daemon: type[Daemon]) -> Callable[..., Shutdown | None]:
    def end_launch(exited: object, context: LaunchContext) -> Shutdown | None:
        # Status 2 is bad input. Any other death is a fault, which the stack has to survive.
        status = getattr(exited, "returncode", None)
        ends = issubclass(daemon, TimeKeeper) or status == 2 or (status == 0 and daemon.ends_run)
        return Shutdown(reason=f"{daemon.name} ended") if ends and not context.is_shutdown else None

    return end_launch
