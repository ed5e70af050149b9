"""`axengine` 0.1.3 on a computer with no NPU. Its `.axmodel` is the uncompiled ONNX trunk.

It is as strict as the real one about feeds. It does not quantise, and tells nothing of speed.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_perception.sessions import OnnxSession, Port


class NodeArg(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: list[int]


class InferenceSession:
    def __init__(self, path_or_bytes: str, *, providers: list[str]) -> None:
        if providers != ["AxEngineExecutionProvider"]:
            raise ValueError(f"the board has no provider among {providers}")
        self._session = OnnxSession(Path(path_or_bytes), threads=1)

    def get_inputs(self) -> list[NodeArg]:
        return _arguments(self._session.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _arguments(self._session.outputs)

    def run(self, output_names: None, input_feed: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        if output_names is not None:
            raise ValueError("a list of outputs is not safe to give")
        given = {name: Port(a.dtype.name, list(a.shape)) for name, a in input_feed.items()}
        if given != self._session.inputs:
            raise ValueError(f"the model takes {self._session.inputs}, not {given}")
        if not all(array.flags.c_contiguous for array in input_feed.values()):
            raise ValueError("an array in another order would be misread")
        return list(self._session.run(input_feed).values())


def _arguments(ports: dict[str, Port]) -> list[NodeArg]:
    return [NodeArg(name, np.dtype(port.dtype), port.shape) for name, port in ports.items()]
