"""The K7's graph: its stack, a camera, and what shows, sounds and records the drive."""

from dataclasses import dataclass
from pathlib import Path

from beampilot.graph import ASSIST, Graph
from beampilot.k7_stack import K7_STACK
from beampilot.model_choice import choose_model, prefer_checked
from beampilot.overrides import apply_overrides, settings_file
from beampilot.replay.recorded_camera import RecordedCamera
from beampilot.replay.recorded_can import RecordedCan
from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.recorder import Recorder
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud
from beampilot_hud.speaker import Speaker
from beampilot_hud.window import Window
from beampilot_perception.calibration.node import Calibration
from beampilot_perception.model import Model
from beampilot_planning.learning.learner import Learner
from beampilot_vehicle_k7.board.board import Board
from beampilot_vehicle_k7.board.mailbox import FOLDER
from beampilot_vehicle_k7.camera.board_camera import BoardCamera
from beampilot_vehicle_k7.camera.usb_camera import UsbCamera
from beampilot_vehicle_k7.car.panda_can import PandaCan

CAMERAS: tuple[type[Daemon], ...] = (BoardCamera, UsbCamera, RecordedCamera)
DAEMONS: tuple[type[Daemon], ...] = (*CAMERAS, RecordedCan, Board)

# What shares a process. No picture is handled in the one that reaches the car.
_CONTROL: tuple[type[Daemon], ...] = (PandaCan, RecordedCan, *ASSIST)
_VISION: tuple[type[Daemon], ...] = (*CAMERAS, Model, Calibration)
_CABIN = (Hud, Board, Speaker, Console, Recorder)


@dataclass(frozen=True)
class K7Sources:
    """Where pictures and CAN frames come from, and whether any go back."""

    camera: str = "board"  # or a V4L2 device, or a video
    can: str = "panda"  # or three SocketCAN channels, or a log
    transmit: bool = False
    mailboxes: str = FOLDER

    @property
    def camera_node(self) -> type[Daemon]:
        if self.camera == "board":
            return BoardCamera
        return UsbCamera if self.camera.startswith(("/dev/video", "/dev/v4l/")) else RecordedCamera

    @property
    def interface(self) -> str:
        if self.can == "panda":
            return "panda"
        return "socketcan" if "," in self.can and not user_path(self.can).exists() else "log"

    @property
    def rehearsal(self) -> bool:
        return self.camera_node is RecordedCamera

    @property
    def processes(self) -> dict[str, tuple[type[Daemon], ...]]:
        """A process costs 45 MB, so the board has two. Its bridge sounds the loss of the second."""
        if self.camera_node is BoardCamera:
            return {"control": _CONTROL, "vision": _VISION + _CABIN}
        return {"control": _CONTROL, "vision": _VISION, "cabin": _CABIN}


def k7_graph(
    sources: K7Sources,
    params_file: Path | None = None,
    *,
    model: str = "",
    bag: Path | None = None,
    window: bool = False,
    console: str = "",
) -> Graph:
    """Return the graph. Only `sources` decides what is opened and sent: no parameter file can."""
    camera, interface = sources.camera_node, sources.interface
    if sources.transmit and (sources.rehearsal or interface != "panda"):
        raise InputError(
            "transmit needs the Panda and a live camera, not a log, SocketCAN or video"
        )
    if sources.rehearsal and interface != "log":
        raise InputError(f"the video {sources.camera} needs a CAN log to go with it: give can:=LOG")

    graph = Graph((camera, *K7_STACK, Calibration, Hud, Speaker))
    graph.set(Hud.name, {"width": 640, "height": 480})
    if camera is BoardCamera:
        graph.add(Board, mailboxes=sources.mailboxes)
        graph.set(Hud.name, {"fit_window": False})  # a window elsewhere must not resize its screen
        graph.set(Speaker.name, {"sound_card": False})
    if window:
        graph.add(Window)
    if console:
        graph.add(Console, address=console)
    if bag:
        # The board has neither the memory nor the time to encode video.
        graph.add(Recorder, folder=str(bag), video=camera is not BoardCamera)
    if sources.rehearsal:
        graph.replace(PandaCan, RecordedCan)
        graph.set(camera.name, {"wait_for": " ".join(daemon.name for daemon in graph.values)})

    channel = {} if interface == "panda" else {"channel": sources.can}
    pinned: dict[type[Daemon], dict[str, object]] = {
        graph.named(PandaCan.name): {
            "interface": interface,
            "transmit": sources.transmit,
            **channel,
        },
        camera: {"source": sources.mailboxes if camera is BoardCamera else sources.camera},
    }
    for daemon, values in pinned.items():
        graph.set(daemon.name, values)
    params_file = settings_file(graph, params_file, "k7")
    apply_overrides(graph, params_file)
    choose_model(graph, model)
    prefer_checked(graph)
    for daemon, values in pinned.items():
        for key, value in values.items():
            if graph.values[daemon][key] != value:
                raise InputError(
                    f"{params_file}: {daemon.name}.{key} is chosen by a launch argument, not here"
                )
    if interface == "log":  # a recording must not change what is learned of the real car
        graph.set(Learner.name, {"folder": ""})
        graph.set(Calibration.name, {"folder": ""})
    return graph
