"""Drive in the built-in simulator: `ros2 launch beampilot sim.launch.py scenario:=night_bend`."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo
from launch_ros.actions import Node

from beampilot.graph import sim_graph
from beampilot.launching import describe_launch, nodes
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot_core.errors import InputError
from beampilot_hud.hud import Hud
from beampilot_hud.window import Window, can_open_window
from beampilot_simulator.scenario import DEFAULT_SCENARIO
from beampilot_simulator.simulator import Simulator

BOOLEAN = ["true", "false", "True", "False"]
ARGUMENTS = [
    DeclareLaunchArgument(
        "world", default_value="builtin", choices=["builtin"], description="What to drive in."
    ),
    DeclareLaunchArgument(
        "scenario", default_value=DEFAULT_SCENARIO, description="A bundled scenario, or a file."
    ),
    DeclareLaunchArgument("seed", default_value="", description="Instead of the scenario's own."),
    DeclareLaunchArgument(
        "record", default_value="false", choices=BOOLEAN, description="Write a bag and a summary."
    ),
    DeclareLaunchArgument(
        "out",
        default_value="",
        description="Where to write them; a new folder under ./out if empty.",
    ),
    DeclareLaunchArgument(
        "window",
        default_value="true",
        choices=BOOLEAN,
        description="Show the HUD, given a display.",
    ),
    DeclareLaunchArgument(
        "rviz", default_value="false", choices=BOOLEAN, description="Start RViz."
    ),
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, actions)


def actions(given: dict[str, str]) -> list[Action]:
    record, window, rviz = (given[name].lower() == "true" for name in ("record", "window", "rviz"))
    if given["seed"] and not given["seed"].isdecimal():
        raise InputError(f"seed must be a whole number, not {given['seed']!r}")
    chosen = Path(given["out"]) if given["out"] else None
    out = out_folder(chosen, given["scenario"]) if record or chosen else None

    graph = sim_graph(given["scenario"], int(given["seed"] or -1), out, record)
    graph.add(Hud)
    if window and can_open_window():
        graph.add(Window)
    apply_overrides(graph, Path(given["params_file"]) if given["params_file"] else None)
    graph.set(Simulator.name, {"wait_for": " ".join(daemon.name for daemon in graph.values)})

    started: list[Action] = [*nodes(graph, given["namespace"], use_sim_time=True)]
    if out:
        out.mkdir(parents=True, exist_ok=True)
        started.append(LogInfo(msg=f"writing to {out.resolve()}"))
    if rviz:
        viewer = Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(get_package_share_path("beampilot") / "rviz/beampilot.rviz")],
            parameters=[{"use_sim_time": True}],
            remappings=[(f"/{name}", name) for name in ("clock", "tf", "tf_static")],
        )
        started.append(viewer)
    return started
