"""Drive the KIA K7: `ros2 launch beampilot k7.launch.py`. Nothing is sent without `transmit`."""

from pathlib import Path

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo

from beampilot.k7_graph import PROCESSES, K7Sources, k7_graph
from beampilot.launching import BOOLEAN, describe_launch, nodes
from beampilot.output import out_folder
from beampilot_hud.window import can_open_window

ARGUMENTS = [
    DeclareLaunchArgument(
        "transmit",
        default_value="false",
        choices=BOOLEAN,
        description="Steer the car. If false, everything is computed and nothing is sent.",
    ),
    DeclareLaunchArgument(
        "camera",
        default_value=K7Sources.camera,
        description="`board` for the MaixCAM2's, a V4L2 device, or a video to rehearse.",
    ),
    DeclareLaunchArgument(
        "can",
        default_value=K7Sources.can,
        description="`panda`, three SocketCAN channels such as can0,can1,can2, or a log.",
    ),
    DeclareLaunchArgument(
        "model", default_value="", description="An .axmodel or .onnx; beampilot's own if empty."
    ),
    DeclareLaunchArgument(
        "record", default_value="true", choices=BOOLEAN, description="Write a bag."
    ),
    DeclareLaunchArgument(
        "out", default_value="", description="Where to write it; a new folder under ./out if empty."
    ),
    DeclareLaunchArgument(
        "window",
        default_value="true",
        choices=BOOLEAN,
        description="Show the HUD, given a display and a camera other than the board's.",
    ),
    DeclareLaunchArgument(
        "mailboxes",
        default_value=K7Sources.mailboxes,
        description="The folder shared with the board's MaixPy process.",
    ),
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, actions)


def actions(given: dict[str, str]) -> list[Action]:
    transmit, record, window = (
        given[name].lower() == "true" for name in ("transmit", "record", "window")
    )
    sources = K7Sources(given["camera"], given["can"], transmit, given["mailboxes"])
    out = out_folder(Path(given["out"]) if given["out"] else None, "k7") if record else None
    graph = k7_graph(
        sources,
        Path(given["params_file"]) if given["params_file"] else None,
        model=given["model"],
        bag=out / "bag" if out else None,
        window=window and sources.camera != "board" and can_open_window(),
    )
    notes = [
        "TRANSMITTING: the car will be steered" if transmit else "shadow mode: nothing is sent"
    ]
    if out:
        notes.append(f"writing to {out.resolve()}")
    return [
        *(LogInfo(msg=note) for note in notes),
        *nodes(graph, given["namespace"], use_sim_time=sources.rehearsal, shared=PROCESSES),
    ]
