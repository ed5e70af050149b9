"""Choose the model that drives a graph, and say which it is."""

from beampilot.graph import Graph
from beampilot_core.errors import InputError
from beampilot_perception import model_files
from beampilot_perception.check_records import why_not_passed
from beampilot_perception.model import Model
from beampilot_perception.model_files import FETCHED_NAME, SHIPPED_MODEL, default_model, find_model


def choose_model(graph: Graph, chosen: str) -> None:
    """Apply `--model` or `model:=`, which outranks a setting. Nothing changes if it is empty."""
    if not chosen:
        return
    if Model not in graph.values:
        raise InputError(f"the model {chosen} has nothing to see: this scenario has no camera")
    graph.set(Model.name, {"file": chosen})


def prefer_fetched(graph: Graph) -> None:
    """Drive with comma's model if it has been fetched, unless the user has named another."""
    if not graph.values[Model].get("file"):
        graph.set(Model.name, {"file": default_model()})


def prefer_checked(graph: Graph) -> None:
    """As `prefer_fetched`, for a real car: only once that very file has passed `model check`."""
    if not graph.values[Model].get("file") and _is_fetched() and not _objection():
        graph.set(Model.name, {"file": FETCHED_NAME})


def why_not_fetched(graph: Graph) -> str:
    """Return why `prefer_checked` passed over a fetched model; nothing if it did not."""
    if graph.values[Model].get("file") or not _is_fetched():
        return ""
    return f"comma's model is fetched but does not drive, because {_objection()}"


def _is_fetched() -> bool:
    return default_model() == FETCHED_NAME


def _objection() -> str:
    release = model_files.RELEASE
    if not release.is_intact():
        return f"{release.path} is damaged. Run: beampilot model fetch && beampilot model check"
    reason = why_not_passed(release.sha256)
    return reason and f"{reason}. Run: beampilot model check"


def which_model(graph: Graph) -> str:
    name = graph.values[Model].get("file", "")
    if (path := find_model(name)) == SHIPPED_MODEL:
        return "The model that drives is beampilot's own, trained only on the simulator's pictures."
    whose = "comma's, " if name == FETCHED_NAME else ""
    return f"The model that drives is {whose}{path}."
