"""Run a recorded drive, or a video, through the stack. Nothing of it can reach a car.

ros2 launch beampilot replay.launch.py source:=out/drive/bag
ros2 launch beampilot replay.launch.py source:=dashcam.mp4
"""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from beampilot.graph import Graph
from beampilot.launching import WINDOW_ARGUMENT, describe_launch, nodes
from beampilot.replay.node import Replay
from beampilot_core.yaml_text import parse_yaml
from beampilot_hud.window import can_open_window

ARGUMENTS = [
    DeclareLaunchArgument("source", description="A bag, or a video."),
    DeclareLaunchArgument(
        "model",
        default_value="",
        description="A file, `own` or `comma`. If empty, a bag's recorded model outputs are used.",
    ),
    DeclareLaunchArgument("rate", default_value="1", description="Times real time, at most."),
    DeclareLaunchArgument(
        "out", default_value="", description="Where to write; a new folder under ./out if empty."
    ),
    WINDOW_ARGUMENT,
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, actions)


def actions(given: dict[str, str]) -> list[Action]:
    graph = Graph(())
    graph.add(
        Replay,
        **{name: given[name] for name in ("source", "model", "out", "params_file")},
        rate=parse_yaml(given["rate"], "rate"),
        window=given["window"].lower() == "true" and can_open_window(),
    )
    return [*nodes(graph, given["namespace"], use_sim_time=False)]
