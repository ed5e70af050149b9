"""Turn the 3x3 convolutions into 8-bit ones, which takes a third off the model's time."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from beampilot_core.arrays import Pixels
from beampilot_perception.interfaces import OWN
from beampilot_perception.sessions import Tensors
from training.crops import FAR, HEIGHTS, NEAR
from training.labels import HEIGHT

_PICTURES = 100  # from which the ranges of the activations are taken
_KEPT = 99.999  # % of their values; to make room for the rest would blur distant lines


def blank_inputs() -> Tensors:
    inputs = {name: np.zeros(feed.shape, np.uint8) for name, feed in OWN.stages[0].items()}
    return inputs | {"camera_height": np.array([HEIGHT], np.float32)}


class _Pictures(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, planes: Pixels) -> None:
        self._planes = iter(planes[:_PICTURES])

    def get_next(self) -> Tensors | None:
        planes = next(self._planes, None)
        if planes is None:
            return None
        inputs = blank_inputs()
        near, far = np.split(planes, HEIGHTS[:1], axis=1)
        inputs["big_img"][0, :, NEAR.plane_rows], inputs["img"][0, :, FAR.plane_rows] = near, far
        return inputs


def quantise(model: onnx.ModelProto, planes: Pixels) -> onnx.ModelProto:
    """Return the quantised model. The heat maps and all of the geometry stay in floating point."""
    nodes, shapes = model.graph.node, {w.name: list(w.dims) for w in model.graph.initializer}
    kernels = {n.name: shapes[n.input[1]] for n in nodes if n.op_type == "Conv"}
    # Not the thin ones, which read pixels: with room for headlamps, 8 bits would lose faint paint.
    names = {name for name, (_, inputs, size, _) in kernels.items() if size == 3 and inputs >= 16}
    convolutions = [node for node in nodes if node.name in names]
    outputs = {node.output[0] for node in convolutions}
    activations = [n for n in nodes if n.op_type == "Relu" and n.input[0] in outputs]
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "float.onnx"), Path(folder, "quantised.onnx")
        onnx.save(model, before)
        quantization.quantize_static(
            before,
            after,
            _Pictures(planes),
            nodes_to_quantize=[node.name for node in convolutions + activations],
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"CalibPercentile": _KEPT},
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            reduce_range=True,  # full-range weights overflow on x86 processors without VNNI
        )
        return onnx.load(after)
