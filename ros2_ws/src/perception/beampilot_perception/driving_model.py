"""Run a driving model that has comma's inputs and outputs."""

import base64
import io
import pickle
from collections import deque
from pathlib import Path

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.errors import InputError
from beampilot_core.warp import split_views
from beampilot_perception.heads import HEAD_SIZES, decode
from beampilot_perception.sessions import Port, Session, Tensors, open_session

SHIPPED_MODEL = Path(__file__).parent / "models" / "beampilot.onnx"
FRAME_SPACING = 4  # each input holds this frame and the one four before it, at 20 Hz
_INPUTS = {name: Port("uint8", [1, 12, 128, 256]) for name in ("img", "big_img")}


def pack(views: Pixels) -> Pixels:
    """Return the views as comma's tensor (2, 6, 128, 256): four luma phases, then U and V."""
    luma, u, v = split_views(views)
    planes = np.empty((2, 6, 128, 256), np.uint8)
    for index, (row, column) in enumerate(((0, 0), (1, 0), (0, 1), (1, 1))):
        planes[:, index] = luma[:, row::2, column::2]
    planes[:, 4], planes[:, 5] = u, v
    return planes


class Inputs:
    """Turns a stream of views into the model's inputs."""

    def __init__(self) -> None:
        self._history: deque[Pixels] = deque(maxlen=FRAME_SPACING + 1)

    def __call__(self, views: Pixels) -> Tensors:
        self._history.append(pack(views))
        road, wide = np.concatenate([self._history[0], self._history[-1]], axis=1)[:, None]
        return {"img": road, "big_img": wide}


class DrivingModel:
    """One camera's stream of views in, decoded outputs out."""

    def __init__(self, path: Path = SHIPPED_MODEL, threads: int = 1) -> None:
        try:
            self._session = open_session(path, threads)
            self._slices = _read_slices(self._session)
        except Exception as error:  # the runtimes' and pickle's errors share no narrower base
            raise InputError(f"cannot use the model {path}: {error}") from error
        self._inputs = Inputs()

    def run(self, views: Pixels, camera_height: float) -> msgs.ModelOutput:
        outputs = self._session.run(self._inputs(views))["outputs"]
        values = outputs[0].astype(np.float32, copy=False)
        return decode({name: values[part] for name, part in self._slices.items()}, camera_height)


class _SlicesOnly(pickle.Unpickler):
    """The table of heads is a pickle, and an unrestricted one could run any code."""

    def find_class(self, module: str, name: str) -> type[slice]:
        if (module, name) != ("builtins", "slice"):
            raise ValueError(f"its output_slices hold {module}.{name}, not only slices")
        return slice


def _read_slices(session: Session) -> dict[str, slice]:
    """Return where each head lies in the output, after checking the model's interface."""
    if session.inputs != _INPUTS:
        raise ValueError(f"its inputs must be {_INPUTS}, not {session.inputs}")
    table = session.metadata.get("output_slices")
    if table is None or "outputs" not in session.outputs:
        raise ValueError("it needs an output named outputs, and output_slices in its metadata")
    slices = _SlicesOnly(io.BytesIO(base64.b64decode(table))).load()
    for name, size in HEAD_SIZES.items():
        found = len(range(session.outputs["outputs"].shape[-1])[slices.get(name, slice(0))])
        if found != size:
            raise ValueError(f"its {name} head has {found} values instead of {size}")
    return {name: slices[name] for name in HEAD_SIZES}
