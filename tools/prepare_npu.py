"""Prepare a driving model for Axera's Pulsar2 compiler, which builds the MaixCAM2's `.axmodel`.

python tools/prepare_npu.py VIDEO --out FOLDER [--model FILE] [--camera FILE | --fov DEG] ...

The NPU has no logarithm, arctangent or GatherND, and a lane fit does not survive integers. So the
model is cut after its first stage: the trunk is compiled, and the tail stays in onnxruntime.
"""

import argparse
import hashlib
import io
import json
import random
import sys
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from beampilot.commands.replay import add_camera, camera_of
from beampilot.replay.sources import Frame, open_source
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, user_path
from beampilot_core.warp import Warp
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Feeder, Moment
from beampilot_perception.interfaces import OWN
from beampilot_perception.model_files import find_model
from beampilot_perception.sessions import NPU_SUFFIX, TAIL_SUFFIX, OnnxSession, Tensors

NAME = "beampilot"
SAMPLES = 100  # frames from which the compiler takes each layer's range
# Those of the operators in Pulsar2's list for the AX620E that a convolutional trunk may use.
SUPPORTED = {
    *("Abs", "Add", "AveragePool", "BatchNormalization", "Cast", "Clip", "Concat", "Constant"),
    *("Conv", "ConvTranspose", "Div", "Elu", "Expand", "Flatten", "Gelu", "Gemm"),
    *("GlobalAveragePool", "HardSwish", "Identity", "LayerNormalization", "LeakyRelu", "MatMul"),
    *("MaxPool", "Mul", "Pad", "ReduceMean", "Relu", "Reshape", "Resize", "Sigmoid", "Slice"),
    *("Softmax", "Split", "Squeeze", "Sub", "Transpose", "Unsqueeze"),
}


def cut(model: onnx.ModelProto) -> tuple[onnx.ModelProto, onnx.ModelProto]:
    """Return the trunk, in operators that Pulsar2 takes, and the tail."""
    digest = hashlib.sha256(model.SerializeToString()).hexdigest()[:8]
    model = onnx.shape_inference.infer_shapes(model)
    joints = {name: f"joint{n}_{digest}" for n, name in enumerate(_joints(model.graph))}
    _rename(model.graph, joints)
    read = _sources(model.graph, set(joints.values()))
    inputs = [each.name for each in model.graph.input]
    outputs = [each.name for each in model.graph.output]
    halves = Extractor(model)
    trunk = halves.extract_model([name for name in inputs if name in read], list(joints.values()))
    tail = halves.extract_model([*joints.values(), *inputs], outputs)
    tail.metadata_props.extend(model.metadata_props)

    _dequantise(trunk.graph)
    for node in trunk.graph.node:
        if node.op_type == "Resize":
            _round_as_the_npu_does(node)
    if unknown := {node.op_type for node in trunk.graph.node} - SUPPORTED:
        raise InputError(f"the NPU cannot run its {', '.join(sorted(unknown))}")
    return trunk, tail


def _sources(graph: onnx.GraphProto, tensors: set[str]) -> set[str]:
    """Return some tensors, and all that they are made from."""
    found = set(tensors)
    for node in reversed(graph.node):
        if found.intersection(node.output):
            found.update(node.input)
    return found


def _results(graph: onnx.GraphProto, operator: str) -> set[str]:
    """Return the tensors that are made with an operator, or from such tensors."""
    found: set[str] = set()
    for node in graph.node:
        if node.op_type == operator or found.intersection(node.input):
            found.update(node.output)
    return found


def _joints(graph: onnx.GraphProto) -> list[str]:
    """Return the tensors that leave the first stage's convolutions and all that feeds them."""
    late = _results(graph, "GridSample")  # small convolutions, of places that geometry has chosen
    made = {name for node in graph.node if node.op_type == "Conv" for name in node.output} - late
    needed = _sources(graph, made)
    inside = [not needed.isdisjoint(node.output) for node in graph.node]
    # An output has one scale, so heads that a Split parts are better parted before they leave.
    for index, node in enumerate(graph.node):
        inside[index] |= node.op_type == "Split" and node.input[0] in made
    placed = list(zip(graph.node, inside, strict=True))
    wanted = {name for node, is_inside in placed if not is_inside for name in node.input}
    joints = [n for node, is_inside in placed if is_inside for n in node.output if n in wanted]
    # The tail reads the pictures for itself, because the NPU would round them.
    convolved = _results(graph, "Conv")
    joints = [name for name in joints if name in convolved]
    if not joints:
        raise InputError("it has no convolutions for an NPU to run")
    return joints


def _rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for node in graph.node:
        for tensors in (node.input, node.output):
            tensors[:] = [names.get(name, name) for name in tensors]
    for info in graph.value_info:
        info.name = names.get(info.name, info.name)


def _dequantise(graph: onnx.GraphProto) -> None:
    """Undo onnxruntime's quantisation, because Pulsar2 makes its own from a float model."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    sources = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "QuantizeLinear"}
    nodes = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            source, scale, zero = node.input[0], *(constants[name] for name in node.input[1:])
            if source in constants:
                steps = constants[source].astype(np.float32)
                # onnxruntime gives a weight one scale for each output channel, which is axis 0.
                constants[node.output[0]] = ((steps.T - zero) * scale).T.astype(np.float32)
            else:
                # A range that starts at zero has taken the place of a Relu.
                kind = "Identity" if zero else "Relu"
                nodes.append(helper.make_node(kind, [sources[source]], node.output, node.name))
        elif node.op_type != "QuantizeLinear":
            nodes.append(node)
    used = sorted({name for node in nodes for name in node.input} & set(constants))
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(constants[name], name) for name in used)


def _round_as_the_npu_does(resize: onnx.NodeProto) -> None:
    """For whole factors, PyTorch's nearest pixel is also the NPU's, counted from pixel centres."""
    given = {attribute.name: attribute for attribute in resize.attribute}
    if "nearest_mode" in given and given["nearest_mode"].s == b"floor":
        given["nearest_mode"].s = b"round_prefer_ceil"
        given["coordinate_transformation_mode"].s = b"half_pixel"


def sample(inputs: Iterable[Tensors]) -> list[Tensors]:
    """Return frames from all over a video of unknown length, the same ones each time."""
    chance, chosen = random.Random(0), []
    for count, feeds in enumerate(inputs):
        if count < SAMPLES:
            chosen.append(feeds)
        elif (place := chance.randrange(count + 1)) < SAMPLES:
            chosen[place] = feeds
    return chosen


def configuration(inputs: list[str], samples: int) -> dict[str, object]:
    datasets = [
        {
            "tensor_name": name,
            "calibration_dataset": f"{name}.tar",
            "calibration_format": "Numpy",
            "calibration_size": samples,
        }
        for name in inputs
    ]
    # Places within a cell are read off these outputs, and eight bits would put steps in them.
    sixteen_bits = {"start_tensor_names": ["DEFAULT"], "end_tensor_names": ["DEFAULT"]}
    return {
        "model_type": "ONNX",
        "npu_mode": "NPU1",  # the image processor may have the other core
        "quant": {
            "input_configs": datasets,
            "layer_configs": [sixteen_bits | {"data_type": "U16"}],
            "calibration_method": "MinMax",
            "precision_analysis": True,
        },
    }


def prepare(options: argparse.Namespace) -> None:
    path, out = find_model(options.model), user_path(options.out)
    if (interface := DrivingModel(path).interface) != OWN:
        raise InputError(f"{path} has interface {interface.name}; only beampilot's own can be cut")
    try:
        trunk, tail = cut(onnx.load(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    with open_source(user_path(options.source)) as source:
        samples = sample(_inputs(source.frames, Warp(*camera_of(options, source))))

    out.mkdir(parents=True, exist_ok=True)
    trunk_file, inputs = out / f"{NAME}.trunk.onnx", [each.name for each in trunk.graph.input]
    files = {
        trunk_file: trunk.SerializeToString(),
        out / f"{NAME}{TAIL_SUFFIX}": tail.SerializeToString(),
        out / "config.json": json.dumps(configuration(inputs, len(samples)), indent=2).encode(),
        **{out / f"{name}.tar": _archive(feeds[name] for feeds in samples) for name in inputs},
    }
    for file, contents in files.items():
        set_aside(file)
        file.write_bytes(contents)
    OnnxSession(trunk_file, 1).run(samples[0])
    print(f"Prepared with {len(samples)} frames. In Pulsar2's container, in {out}, run:")
    print(
        f"pulsar2 build --target_hardware AX620E --input {trunk_file.name} --config config.json"
        f" --output_dir build --output_name {NAME}{NPU_SUFFIX} && cp build/{NAME}{NPU_SUFFIX} ."
    )


def _inputs(frames: Iterable[Frame], warp: Warp) -> Iterator[Tensors]:
    feeder = Feeder(OWN)
    for time, picture in frames:
        feeder.take(warp(picture), Moment(time))
        yield feeder.inputs(0)


def _archive(arrays: Iterable[np.ndarray]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number, array in enumerate(arrays):
            np.save(file := io.BytesIO(), array)
            member = tarfile.TarInfo(f"{number:03}.npy")
            member.size = file.tell()
            file.seek(0)
            archive.addfile(member, file)
    return packed.getvalue()


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "source", type=Path, metavar="VIDEO", help="from the camera that will drive"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    add_camera(parser)
    try:
        prepare(parser.parse_args(arguments))
    except (InputError, OSError) as error:
        print(f"prepare_npu: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
