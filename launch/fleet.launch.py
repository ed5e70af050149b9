"""Six taxis in one simulated town: `ros2 launch beampilot fleet.launch.py`."""

import dataclasses
from pathlib import Path

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo

from beampilot.fleet import taxi_graphs
from beampilot.graph import Graph
from beampilot.launching import BOOLEAN, Placed, container, describe_launch, nodes, seed_of
from beampilot.model_choice import choose_model
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot_core.settings import build
from beampilot_simulator.fleet import DEFAULT_SCENARIO, NAMESPACES, Fleet, FleetSettings

COUNTS = [str(count) for count in range(1, len(NAMESPACES) + 1)]
ARGUMENTS = [
    DeclareLaunchArgument(
        "scenario", default_value=DEFAULT_SCENARIO, description="One with a map and a seeded trip."
    ),
    DeclareLaunchArgument(
        "taxis", default_value=COUNTS[-1], choices=COUNTS, description="How many."
    ),
    DeclareLaunchArgument("seed", default_value="", description="Instead of the scenario's own."),
    DeclareLaunchArgument(
        "model", default_value="", description="A file, `own` or `comma`, for taxis with a camera."
    ),
    DeclareLaunchArgument(
        "record", default_value="false", choices=BOOLEAN, description="Write a bag for each taxi."
    ),
    DeclareLaunchArgument(
        "out", default_value="", description="Where to write; a new folder under ./out if empty."
    ),
]


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, actions)


def actions(given: dict[str, str]) -> list[Action]:
    seed = seed_of(given)
    out = out_folder(Path(given["out"]) if given["out"] else None, "fleet")
    chosen = {"seed": seed, "taxis": int(given["taxis"]), "out": str(out)}
    settings = build(FleetSettings, {"scenario": given["scenario"], **chosen}, "")

    started: list[Action] = [LogInfo(msg=f"writing to {out.resolve()}")]
    for name, graph in taxi_graphs(settings, given["record"].lower() == "true").items():
        apply_overrides(graph, Path(given["params_file"]) if given["params_file"] else None)
        choose_model(graph, given["model"])
        # A process for each taxi, since each process costs about 50 MB.
        namespace = f"{given['namespace'].rstrip('/')}/{name}"
        members = [Placed(daemon, values, namespace) for daemon, values in graph.values.items()]
        started.append(container(name, members, use_sim_time=True))

    town = Graph(())
    town.add(Fleet, **dataclasses.asdict(settings))
    town.set(Fleet.name, {"wait_for": " ".join(daemon.name for daemon in graph.values)})
    return [*started, *nodes(town, given["namespace"], use_sim_time=True)]
