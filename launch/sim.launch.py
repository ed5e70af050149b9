"""Drive in the built-in simulator, or in BeamNG.drive.

ros2 launch beampilot sim.launch.py scenario:=night_bend
ros2 launch beampilot sim.launch.py world:=beamng
"""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, SetEnvironmentVariable
from launch_ros.actions import Node

from beampilot.beamng_graph import beamng_graph
from beampilot.graph import Graph, add_window, sim_graph
from beampilot.launching import (
    BOOLEAN,
    WINDOW_ARGUMENT,
    console_arguments,
    describe_launch,
    nodes,
    seed_of,
)
from beampilot.model_choice import choose_model, which_model
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides, settings_file
from beampilot_core.errors import InputError
from beampilot_core.punctual import ONE_CORE_VARIABLE
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud
from beampilot_hud.rviz.markers import Markers
from beampilot_hud.window import can_open_window
from beampilot_simulator.scenario import DEFAULT_SCENARIO
from beampilot_simulator.simulator import Simulator

ARGUMENTS = [
    DeclareLaunchArgument(
        "world",
        default_value="builtin",
        choices=["builtin", "beamng"],
        description="What to drive in.",
    ),
    DeclareLaunchArgument(
        "scenario", default_value=DEFAULT_SCENARIO, description="A bundled scenario, or a file."
    ),
    DeclareLaunchArgument("seed", default_value="", description="Instead of the scenario's own."),
    DeclareLaunchArgument(
        "model",
        default_value="",
        description="A file, `own` or `comma`. If empty, the game takes `comma` once fetched.",
    ),
    DeclareLaunchArgument(
        "record",
        default_value="false",
        choices=BOOLEAN,
        description="Write a bag, and for a scenario a summary.",
    ),
    DeclareLaunchArgument(
        "out",
        default_value="",
        description="Where to write them; a new folder under ./out if empty.",
    ),
    WINDOW_ARGUMENT,
    DeclareLaunchArgument(
        "rviz", default_value="false", choices=BOOLEAN, description="Start RViz."
    ),
    DeclareLaunchArgument(
        "remote", default_value="", description="Nodes that another computer runs, as model,hud."
    ),
    DeclareLaunchArgument(
        "only", default_value="", description="On that other computer, the same nodes."
    ),
    *console_arguments(default="true"),
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, actions)


def actions(given: dict[str, str]) -> list[Action]:
    record, window, rviz = (given[name].lower() == "true" for name in ("record", "window", "rviz"))
    in_game, window = given["world"] == "beamng", window and can_open_window()
    chosen = Path(given["out"]) if given["out"] else None
    name = "beamng" if in_game else given["scenario"]
    out = out_folder(chosen, name) if record or chosen else None
    params_file = Path(given["params_file"]) if given["params_file"] else None
    console = given["console_address"] if given["console"].lower() == "true" else ""

    started: list[Action] = []
    if not in_game:
        graph = builtin_graph(given, out, record, window, console, params_file)
    elif given["seed"] or given["scenario"] != DEFAULT_SCENARIO:
        raise InputError("scenario and seed are for world:=builtin; the game has its own maps")
    else:
        graph = beamng_graph(
            model=given["model"],
            window=window,
            console=console,
            bag=out and out / "bag",
            params_file=params_file,
        )
        started += [LogInfo(msg=which_model(graph)), SetEnvironmentVariable(ONE_CORE_VARIABLE, "1")]
    graph.add(Markers)
    graph.split(*(given[name].replace(",", " ").split() for name in ("only", "remote")))
    viewers = {"viewers": (Console, Markers)}
    started += nodes(graph, given["namespace"], use_sim_time=not in_game, shared=viewers)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        started.append(LogInfo(msg=f"writing to {out.resolve()}"))
    if rviz:
        viewer = Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(get_package_share_path("beampilot") / "rviz/beampilot.rviz")],
            parameters=[{"use_sim_time": not in_game}],
            remappings=[(f"/{name}", name) for name in ("clock", "tf", "tf_static")],
        )
        started.append(viewer)
    return started


def builtin_graph(
    given: dict[str, str],
    out: Path | None,
    record: bool,
    window: bool,
    console: str,
    params_file: Path | None,
) -> Graph:
    graph = sim_graph(given["scenario"], seed_of(given), out, record)
    graph.add(Hud)
    if window:
        add_window(graph)
    if console:
        graph.add(Console, address=console)
    apply_overrides(graph, settings_file(graph, params_file, "sim"))
    choose_model(graph, given["model"])
    awaited = (daemon.name for daemon in graph.values if daemon is not Console)
    graph.set(Simulator.name, {"wait_for": " ".join(awaited)})
    return graph
