"""Drive the KIA K7: `ros2 launch beampilot k7.launch.py`. Nothing is sent without `transmit`."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from beampilot.launching import BOOLEAN, console_arguments, describe_launch, planned_apart
from beampilot_vehicle_k7.board.mailbox import FOLDER

ARGUMENTS = [
    DeclareLaunchArgument(
        "transmit",
        default_value="false",
        choices=BOOLEAN,
        description="Steer the car. If false, everything is computed and nothing is sent.",
    ),
    DeclareLaunchArgument(
        "camera",
        default_value="board",
        description="`board` for the MaixCAM2's, a V4L2 device, or a video to rehearse.",
    ),
    DeclareLaunchArgument(
        "can",
        default_value="panda",
        description="`panda`, three SocketCAN channels such as can0,can1,can2, or a log.",
    ),
    DeclareLaunchArgument(
        "model",
        default_value="",
        description="An .axmodel, an .onnx, `own` or `comma`. If empty, `comma` once checked.",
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
        default_value=FOLDER,
        description="The folder shared with the board's MaixPy process.",
    ),
    *console_arguments(default="false"),
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, lambda given: planned_apart("beampilot.k7_plan", given))
