"""The graph that drives in BeamNG.drive. `beampilot beamng` and the launch file both start here."""

from collections.abc import Iterable
from pathlib import Path

from beampilot.graph import ASSIST, ROUTE, Graph, add_window
from beampilot.model_choice import choose_model, prefer_fetched
from beampilot.overrides import apply_overrides, settings_file
from beampilot_beam_bridge.capture.node import Capture
from beampilot_beam_bridge.link.udp_bridge import UdpBridge
from beampilot_beam_bridge.wheel.node import Uinput
from beampilot_core.daemon import Daemon
from beampilot_core.recorder import Recorder
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud
from beampilot_perception.bsm import Bsm
from beampilot_perception.calibration.node import Calibration
from beampilot_perception.model import Model
from beampilot_perception.radar import Radar

DAEMONS: tuple[type[Daemon], ...] = (UdpBridge, Capture, Uinput)  # those that only the game needs


def beamng_graph(
    *,
    model: str = "",
    window: bool = False,
    console: str = "",
    bag: Path | None = None,
    params_file: Path | None = None,
    assignments: Iterable[str] = (),
) -> Graph:
    """Return the bridge, the camera and the stack, with the user's settings applied.

    They are applied here because one of them decides whether the virtual wheel is plugged in.
    `console` is the address that a web console is to listen on, if there is one.
    """
    graph = Graph(
        (UdpBridge, Capture, Model, Calibration, Radar, Bsm, *ROUTE, *ASSIST, Uinput, Hud)
    )
    if window:
        add_window(graph, beside_game=True)
    if console:
        graph.add(Console, address=console)
    if bag:
        graph.add(Recorder, folder=str(bag))
    apply_overrides(graph, settings_file(graph, params_file, "beamng"), assignments)
    choose_model(graph, model)
    prefer_fetched(graph)
    if graph.values[UdpBridge].get("controls") != "wheel":
        graph.remove(Uinput)
    return graph
