"""What `k7.launch.py` starts. `launching.planned_apart` runs this, and describes the exchange."""

import json
import sys
from pathlib import Path

from beampilot.k7_graph import K7Sources, k7_graph
from beampilot.model_choice import which_model, why_not_fetched
from beampilot.output import out_folder
from beampilot.processes import Process, processes
from beampilot_core.errors import InputError
from beampilot_hud.window import can_open_window


def plan(given: dict[str, str]) -> tuple[list[str], list[Process]]:
    """Return the lines to log and the processes to start, for the launch file's arguments."""
    transmit, record, window, console = (
        given[name].lower() == "true" for name in ("transmit", "record", "window", "console")
    )
    sources = K7Sources(given["camera"], given["can"], transmit, given["mailboxes"])
    out = out_folder(Path(given["out"]) if given["out"] else None, "k7") if record else None
    graph = k7_graph(
        sources,
        Path(given["params_file"]) if given["params_file"] else None,
        model=given["model"],
        bag=out / "bag" if out else None,
        window=window and sources.camera != "board" and can_open_window(),
        console=given["console_address"] if console else "",
    )
    notes = [
        "TRANSMITTING: the car will be steered" if transmit else "shadow mode: nothing is sent",
        which_model(graph),
    ]
    if reason := why_not_fetched(graph):
        notes.append(reason)
    if out:
        notes.append(f"writing to {out.resolve()}")
    return notes, processes(graph.values, given["namespace"], sources.rehearsal, sources.processes)


if __name__ == "__main__":
    try:
        print(json.dumps(plan(json.load(sys.stdin))))
    except InputError as error:
        sys.exit(str(error))
