"""Where a driving model runs: in onnxruntime, or on an Axera NPU with its geometry on the CPU."""

import importlib
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
NPU_SUFFIX, TAIL_SUFFIX = ".axmodel", ".tail.onnx"


class Port(NamedTuple):
    dtype: str
    shape: list[int]


class Session(Protocol):
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    metadata: dict[str, str]

    def run(self, feeds: Tensors) -> Tensors:
        """Return every output. `feeds` may hold more than the inputs."""


def open_session(path: Path, threads: int) -> Session:
    return NpuSession(path, threads) if path.suffix == NPU_SUFFIX else CpuSession(path, threads)


class CpuSession:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # its errors reach us as exceptions
        self._session = session = onnxruntime.InferenceSession(
            path.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self.inputs, self.outputs = (
            {each.name: Port(_numpy_name(each.type), each.shape) for each in tensors}
            for tensors in (session.get_inputs(), session.get_outputs())
        )
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map

    def run(self, feeds: Tensors) -> Tensors:
        results = self._session.run(None, {name: feeds[name] for name in self.inputs})
        return dict(zip(self.outputs, results, strict=True))


class NpuSession:
    """The two halves that `tools/prepare_npu.py` makes of a model, joined again.

    The `.axmodel` holds the convolutions. The `.tail.onnx` beside it holds what an NPU lacks the
    operators or the precision for, and the metadata, for which an `.axmodel` has no place.
    """

    def __init__(self, path: Path, threads: int) -> None:
        path.stat()  # axengine would not say that it is missing
        self._tail = CpuSession(path.with_suffix(TAIL_SUFFIX), threads)
        try:
            axengine = importlib.import_module("axengine")
        except ImportError as error:
            raise ValueError(f"it needs an Axera NPU and axengine ({error})") from error
        self._trunk = axengine.InferenceSession(str(path), providers=["AxEngineExecutionProvider"])
        self._wanted, self._joints = (
            {each.name: Port(np.dtype(each.dtype).name, list(each.shape)) for each in tensors}
            for tensors in (self._trunk.get_inputs(), self._trunk.get_outputs())
        )
        # The joints' names end in the model's checksum, so halves of two models never match.
        if any(self._tail.inputs.get(name) != port for name, port in self._joints.items()):
            raise ValueError(f"{path.with_suffix(TAIL_SUFFIX).name} was made from another model")
        rest = {name: port for name, port in self._tail.inputs.items() if name not in self._joints}
        self.inputs = rest | self._wanted
        self.outputs, self.metadata = self._tail.outputs, self._tail.metadata

    def run(self, feeds: Tensors) -> Tensors:
        # axengine copies an array's bytes whatever their order, and takes no list of outputs.
        joints = self._trunk.run(None, {n: np.ascontiguousarray(feeds[n]) for n in self._wanted})
        return self._tail.run(feeds | dict(zip(self._joints, joints, strict=True)))


def _numpy_name(onnx_type: str) -> str:
    name = onnx_type.removeprefix("tensor(").removesuffix(")")
    return "float32" if name == "float" else name
