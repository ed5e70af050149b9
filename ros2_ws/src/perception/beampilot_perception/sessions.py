"""Where a driving model runs: in onnxruntime, or on an Axera NPU with its geometry on the CPU."""

import importlib
import os
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
NPU_SUFFIX, TAIL_SUFFIX = ".axmodel", ".tail.onnx"
MAX_THREADS = 4
# In order of preference. TensorRT is left out, because it compiles for minutes at each start.
GPU_PROVIDERS = tuple(
    f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "ROCM", "Dml", "CoreML")
)
_ERRORS = onnxruntime.capi.onnxruntime_pybind11_state


class Port(NamedTuple):
    dtype: str
    shape: list[int]


class Session(Protocol):
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    metadata: dict[str, str]
    provider: str  # what it runs on

    def run(self, feeds: Tensors) -> Tensors:
        """Return every output. `feeds` may hold more than the inputs."""


def open_session(path: Path, threads: int, gpu: bool) -> Session:
    """With `threads` at 0, half of the cores are taken, which leaves the rest to stack and game."""
    if path.suffix == NPU_SUFFIX:
        return NpuSession(path, threads or 1)
    return OnnxSession(path, threads or min(max((os.cpu_count() or 1) // 2, 1), MAX_THREADS), gpu)


class OnnxSession:
    def __init__(self, path: Path, threads: int, gpu: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # its errors reach us as exceptions
        installed = onnxruntime.get_available_providers() if gpu else ()
        providers = [*(name for name in GPU_PROVIDERS if name in installed), "CPUExecutionProvider"]
        try:
            session = onnxruntime.InferenceSession(path.read_bytes(), options, providers)
        except (_ERRORS.Fail, _ERRORS.RuntimeException):
            # One of its fusions breaks half-precision graphs, such as openpilot 0.9.7's.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            session = onnxruntime.InferenceSession(path.read_bytes(), options, providers)
        except _ERRORS.InvalidProtobuf as error:
            raise ValueError(f"{path.name} is cut short, damaged, or not an ONNX file") from error
        self._session = session
        self.inputs, self.outputs = (
            {each.name: Port(_numpy_name(each.type), each.shape) for each in tensors}
            for tensors in (session.get_inputs(), session.get_outputs())
        )
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        # A provider whose driver is missing is dropped, so ask which one is left.
        self.provider: str = session.get_providers()[0].removesuffix("ExecutionProvider")

    def run(self, feeds: Tensors) -> Tensors:
        typed = {name: np.asarray(feeds[name], port.dtype) for name, port in self.inputs.items()}
        return dict(zip(self.outputs, self._session.run(None, typed), strict=True))


class NpuSession:
    """The two halves that `tools/prepare_npu.py` makes of a model, joined again.

    The `.axmodel` holds the spotter. The `.tail.onnx` beside it holds what an NPU lacks the
    operators or the precision for, and the metadata, for which an `.axmodel` has no place.
    """

    provider = "NPU"

    def __init__(self, path: Path, threads: int) -> None:
        self._tail = OnnxSession(path.with_suffix(TAIL_SUFFIX), threads)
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
