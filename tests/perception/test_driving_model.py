import base64
import math
import os
import pickle

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from beampilot_core.errors import InputError
from beampilot_perception.driving_model import DrivingModel, pack

# Where comma's released model keeps these heads.
SLICES = {
    "road_transform": slice(105, 117),
    "lane_lines": slice(117, 645),
    "lane_lines_prob": slice(645, 653),
    "road_edges": slice(653, 917),
    "lead": slice(917, 1061),
    "lead_prob": slice(1061, 1064),
    "plan": slice(1576, -10),
}


def write_model(path, outputs, table=SLICES):
    """A graph that returns `outputs`, plus the first pixel of the older frame as lead 0's x."""
    nodes = [
        helper.make_node("Flatten", ["img"], ["flat"]),
        helper.make_node("Gather", ["flat", "first"], ["pixel"], axis=1),
        helper.make_node("Cast", ["pixel"], ["value"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["value", "lead_x"], ["placed"]),
        helper.make_node("Add", ["placed", "fixed"], ["outputs"]),
    ]
    constants = {
        "first": np.array([0]),
        "lead_x": np.eye(1, 2576, 917, np.float32),
        "fixed": outputs[None].astype(np.float32),
    }
    graph = helper.make_graph(
        nodes,
        "test",
        [
            helper.make_tensor_value_info(n, TensorProto.UINT8, [1, 12, 128, 256])
            for n in ("img", "big_img")
        ],
        [helper.make_tensor_value_info("outputs", TensorProto.FLOAT, [1, 2576])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"output_slices": base64.b64encode(pickle.dumps(table)).decode()})
    onnx.save(model, path)
    return path


@pytest.fixture
def outputs():
    values = np.zeros(2576)
    values[107] = 1.25  # the camera's height
    values[117 + 66 : 117 + 68] = -1.8, 1.25  # the left line's first point
    values[117 + 264 + 66] = math.log(0.2)
    values[645 + 3] = math.log(9)  # the second of the left line's pair
    values[653 + 66] = 5.0  # the right edge
    values[918:920] = 0.5, 22.0  # lead 0's y and speed
    values[1576 + 15 : 1576 + 17] = 3.0, 0.25  # the plan's second point
    return values


def test_heads_are_decoded_into_ros_axes(tmp_path, outputs):
    model = DrivingModel(write_model(tmp_path / "m.onnx", outputs))
    seen = model.run(np.full((768, 512), 40, np.uint8), camera_height=1.25)
    left, lead = seen.lane_lines[seen.LEFT], seen.leads[0]
    assert (left.y[0], left.z[0], left.std[0], left.probability) == pytest.approx(
        (1.8, -1.25, 0.2, 0.9)
    )
    assert left.x[[0, 16, 32]] == pytest.approx([0, 48, 192])
    assert seen.road_edges[1].y[0] == -5.0
    assert (lead.x, lead.y, lead.speed, lead.probability) == (40.0, -0.5, 22.0, 0.5)
    assert (seen.path.x[1], seen.path.y[1]) == (3.0, -0.25)


def test_a_camera_twice_as_high_sees_a_world_twice_as_large(tmp_path, outputs):
    model = DrivingModel(write_model(tmp_path / "m.onnx", outputs))
    left = model.run(np.zeros((768, 512), np.uint8), camera_height=2.5).lane_lines[1]
    assert (left.x[16], left.y[0], left.std[0]) == pytest.approx((96, 3.6, 0.4))


def test_the_older_frame_is_four_frames_back(tmp_path, outputs):
    model = DrivingModel(write_model(tmp_path / "m.onnx", outputs))
    older = [model.run(np.full((768, 512), n, np.uint8), 1.25).leads[0].x for n in range(1, 9)]
    assert older == [1, 1, 1, 1, 1, 2, 3, 4]


def test_planes_are_in_commas_order():
    views = np.zeros((768, 512), np.uint8)
    views[:2, :2] = [[1, 3], [2, 4]]
    views[256:258, :2] = [[11, 13], [12, 14]]
    views[[512, 576, 640, 704], 0] = 5, 15, 6, 16
    assert pack(views)[:, :, 0, 0].tolist() == [[1, 2, 3, 4, 5, 6], [11, 12, 13, 14, 15, 16]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"plan": os.getpid}, "not only slices"),
        (SLICES | {"plan": slice(0, 10)}, "plan head has 10 values instead of 990"),
        ([1, 2], "cannot use the model"),
    ],
)
def test_a_model_with_a_wrong_table_is_refused(tmp_path, outputs, table, message):
    with pytest.raises(InputError, match=message):
        DrivingModel(write_model(tmp_path / "m.onnx", outputs, table))


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=r"cannot use the model .*m\.onnx"):
        DrivingModel(tmp_path / "m.onnx")
