"""The shipped model, cut for the NPU and joined again over the stand-in for axengine."""

import io
import json
import runpy
import shutil
import sys
import tarfile
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.pictures import from_image
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import SHIPPED_MODEL

TOOL = runpy.run_path(str(Path(__file__).parents[2] / "tools/prepare_npu.py"))


@pytest.fixture(scope="module")
def road():
    """One picture of the motorway, and the model's views of it."""
    drive, seen = Drive(sim_graph("motorway")), {}
    for topic in (topics.PREVIEW, topics.VIEWS):
        drive.watch(topic, lambda message, topic=topic: seen.update({topic: message}))
    drive.run(lambda: len(seen) == 2)
    return cv2.imdecode(seen[topics.PREVIEW].data, cv2.IMREAD_COLOR), from_image(seen[topics.VIEWS])


@pytest.fixture(scope="module")
def prepared(road, tmp_path_factory):
    folder = tmp_path_factory.mktemp("npu")
    cv2.imwrite(str(folder / "road.png"), road[0])
    assert TOOL["main"]([str(folder / "road.png"), "--out", str(folder)]) == 0
    shutil.copy(folder / "beampilot.trunk.onnx", folder / "beampilot.axmodel")
    return folder


def test_the_halves_read_the_road_as_the_whole_does(npu, prepared, road):
    whole = DrivingModel().run(road[1], 1.22)
    halves = DrivingModel(prepared / "beampilot.axmodel").run(road[1], 1.22)
    for one, other in zip(whole.lane_lines[1:3], halves.lane_lines[1:3], strict=True):
        assert other.probability > 0.9
        assert other.y[one.x < 30] == pytest.approx(one.y[one.x < 30], abs=0.03)
    assert halves.lane_lines[1].y[5] - halves.lane_lines[2].y[5] == pytest.approx(3.6, abs=0.1)


def test_the_trunk_is_static_unquantised_and_holds_the_large_convolutions(prepared):
    trunk, tail = (onnx.load(prepared / f"beampilot.{half}.onnx") for half in ("trunk", "tail"))
    onnx.checker.check_model(trunk, full_check=True)
    assert not {"QuantizeLinear", "DequantizeLinear"} & {n.op_type for n in trunk.graph.node}
    counts = [[node.op_type for node in half.graph.node].count("Conv") for half in (trunk, tail)]
    assert counts == [22, 7]  # the spotter's; the lookout's and the tracer's
    ports = [*trunk.graph.input, *trunk.graph.output]
    assert all(side.dim_value for port in ports for side in port.type.tensor_type.shape.dim)
    assert len(trunk.graph.output) == 7  # each crop's lines, waypoints and vehicles, and context
    modes = {a.s for node in trunk.graph.node for a in node.attribute if a.name == "nearest_mode"}
    assert modes == {b"round_prefer_ceil"}


def test_the_calibration_frames_are_the_trunks_input(prepared):
    datasets = json.loads((prepared / "config.json").read_text())["quant"]["input_configs"]
    assert {dataset["tensor_name"] for dataset in datasets} == {"img", "big_img"}
    for dataset in datasets:
        with tarfile.open(prepared / dataset["calibration_dataset"]) as archive:
            (frame,) = (np.load(io.BytesIO(archive.extractfile(each).read())) for each in archive)
        assert dataset["calibration_size"] == 1
        assert (frame.dtype, frame.shape) == (np.uint8, (1, 6, 128, 256))
        assert frame.std() > 10


def test_frames_are_drawn_from_all_over_a_long_video():
    chosen = TOOL["sample"](range(10_000))
    assert len(set(chosen)) == 100
    assert np.histogram(chosen, 4, (0, 10_000))[0].min() > 10


def test_an_operator_that_the_npu_lacks_is_named():
    model = onnx.load(SHIPPED_MODEL)
    next(node for node in model.graph.node if node.op_type == "Abs").op_type = "Log"
    with pytest.raises(InputError, match="cannot run its Log"):
        TOOL["cut"](model)


def test_halves_of_different_models_or_a_missing_one_are_refused(npu, prepared, tmp_path):
    compiled = tmp_path / "other.axmodel"
    with pytest.raises(InputError, match=r"No such file.*other\.axmodel"):
        DrivingModel(compiled)
    shutil.copy(prepared / "beampilot.axmodel", compiled)
    with pytest.raises(InputError, match=r"No such file.*other\.tail\.onnx"):
        DrivingModel(compiled)
    retrained = onnx.load(SHIPPED_MODEL)
    retrained.doc_string = "the same shapes"
    onnx.save(TOOL["cut"](retrained)[1], tmp_path / "other.tail.onnx")
    with pytest.raises(InputError, match="made from another model"):
        DrivingModel(compiled)


def test_a_computer_without_an_npu_says_so(prepared, monkeypatch):
    monkeypatch.setitem(sys.modules, "axengine", None)
    with pytest.raises(InputError, match="needs an Axera NPU"):
        DrivingModel(prepared / "beampilot.axmodel")
