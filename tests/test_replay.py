"""The command, mostly with a stand-in model that reports one known lane whatever it is shown."""

import base64
import json
import math
import pickle
from contextlib import closing
from fractions import Fraction

import av
import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from beampilot.cli import main
from beampilot.replay.records import lane_curvature, line_pixels
from beampilot_core import msgs
from beampilot_core.camera import Lens, Mount, rotation
from beampilot_hud.video import VideoWriter
from beampilot_perception.heads import HEAD_SIZES
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

X = 192 * (np.arange(33) / 32) ** 2
GREY = np.full((180, 320, 3), 70, np.uint8)


def save_model(path, left=1.7):
    """A straight lane and a car 30 m ahead, seen from 1.22 m, in comma's axes: y right, z down."""
    heads = {name: np.zeros(size, np.float32) for name, size in HEAD_SIZES.items()}
    lines = heads["lane_lines"].reshape(2, 4, 33, 2)[0]
    lines[..., 0], lines[..., 1] = np.array([[-5.3], [-left], [1.9], [5.5]]), 1.22
    heads["lane_lines_prob"][1::2] = (-9, math.log(9), math.log(3), -9)  # 0.9 and 0.75
    heads["lead"][:2], heads["lead_prob"][0], heads["road_transform"][2] = (30, -0.5), 9, 1.22
    ends = np.cumsum(list(HEAD_SIZES.values())).tolist()
    slices = {name: slice(a, b) for name, a, b in zip(heads, [0, *ends], ends, strict=False)}
    values = numpy_helper.from_array(np.concatenate(list(heads.values()))[None])
    tensor = helper.make_tensor_value_info
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["outputs"], value=values)],
        "stand-in",
        [
            *(tensor(name, TensorProto.UINT8, [1, 6, 128, 256]) for name in ("img", "big_img")),
            tensor("close_img", TensorProto.UINT8, [1, 1, 72, 256]),
            tensor("camera_height", TensorProto.FLOAT, [1]),
        ],
        [tensor("outputs", TensorProto.FLOAT, [1, ends[-1]])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"output_slices": base64.b64encode(pickle.dumps(slices))})
    onnx.save(model, path)


@pytest.fixture
def replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model("lane.onnx")
    cv2.imwrite("road.png", GREY)
    level = ("--pitch", "0", "--yaw", "0", "--height", "1.22")
    return lambda *words: main(["replay", "--model", "lane.onnx", "--out", "out", *level, *words])


def records(folder):
    return [json.loads(line) for line in (folder / "frames.jsonl").read_text().splitlines()]


def test_a_picture_gives_metres_pixels_and_an_annotated_copy(replay, tmp_path, capsys):
    assert replay("road.png", "--fov", "90") == 0
    written = [tmp_path / name for name in capsys.readouterr().out.split()]
    assert [path.name for path in written] == ["annotated.png", "frames.jsonl"]
    (frame,) = records(tmp_path / "out")
    assert (frame["time"], frame["curvature"]) == (0, 0)
    assert frame["lead"] == {"probability": 1.0, "x": 30.0, "y": 0.5}
    annotated = cv2.imread(str(written[0]))
    for side, y, probability in (("left", 1.7, 0.9), ("right", -1.9, 0.75)):
        assert frame[side]["probability"] == probability
        assert frame[side]["points"] == pytest.approx(np.array([X, 0 * X + y]).T, abs=1e-3)
        u, v = np.array(frame[side]["pixels"]).T
        assert u == pytest.approx(159.5 - (v - 89.5) * y / 1.22, abs=0.02)
        assert v[0] == 179 and v[-1] < 92
        assert annotated[round(v[3]), round(u[3]), 0] > 160


def test_the_options_move_the_horizon_and_set_the_scale(replay, tmp_path):
    replay("road.png", "--fov", "90", "--pitch", "10", "--yaw", "5", "--height", "2.44")
    (frame,) = records(tmp_path / "out")
    assert frame["left"]["points"][0][1] == pytest.approx(3.4)
    # Looking down and to the left puts the road's far end above and to the right of the centre.
    assert frame["left"]["pixels"][-1] == pytest.approx([159.5 + 14.2, 89.5 - 28.2], abs=2)


def test_a_video_gives_a_line_and_a_frame_for_each_of_its_own(replay, tmp_path):
    times = [0.0, 0.04, 0.1, 0.35, 0.4]
    with closing(VideoWriter(tmp_path / "vidéo.mp4", 320, 180, Fraction(20))) as video:
        for time in times:
            video.write(GREY, time)
    assert replay("vidéo.mp4") == 0
    assert [frame["time"] for frame in records(tmp_path / "out")] == times
    with av.open("out/annotated.mp4") as file:
        assert [frame.time for frame in file.decode(video=0)] == pytest.approx(times)


def test_the_shipped_model_finds_a_rendered_lane_through_a_crooked_camera(tmp_path):
    road = Road(RoadLayout((Segment(1000),)))  # its lanes are 3.6 m wide
    renderer = Renderer(road, Lens.from_fov(640, 360, math.radians(70)))
    axes = rotation(0.0, math.radians(4), math.radians(-3))
    picture = renderer.render(np.array([50, 0.4, 1.5]), axes, 50.0, (), 0.0)
    cv2.imwrite(source := str(tmp_path / "road.png"), picture)
    camera = ["--fov", "70", "--pitch", "4", "--yaw", "-3", "--height", "1.5"]
    assert main(["replay", source, *camera, "--out", str(tmp_path)]) == 0
    (frame,) = records(tmp_path)
    for side, y in (("left", 1.4), ("right", -2.2)):
        assert frame[side]["probability"] > 0.5
        assert np.interp(15, *np.array(frame[side]["points"]).T) == pytest.approx(y, abs=0.15)


def test_neither_earlier_results_nor_the_source_are_lost(replay, tmp_path, capsys):
    replay("road.png")
    first = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert replay("out/annotated.png") == 2
    assert "choose another --out" in capsys.readouterr().err
    replay("road.png", "--pitch", "3")
    assert (tmp_path / "out/annotated.1.png").read_bytes() == first["annotated.png"]
    assert (tmp_path / "out/frames.1.jsonl").read_bytes() == first["frames.jsonl"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.mp4", "missing.mp4: no such local file"),
        ("file:road.png", "no such local file"),
        ("lane.onnx", "not a video or a picture"),
        ("road.png --fov nan", "--fov: must be 10 to 170, not nan"),
        ("road.png --fov 180", "--fov: must be 10 to 170"),
        ("road.png --pitch inf", "--pitch: must be -45 to 45"),
        ("road.png --yaw left", "--yaw: invalid number"),
        ("road.png --height 0", "--height: must be"),
        ("road.png --fov 50 --camera c.yaml", "not allowed with"),
        ("road.png --camera road.png", "road.png is not YAML"),
        ("road.png --model road.png", "cannot use the model road.png"),
        ("road.png --out lane.onnx", "lane.onnx: "),
    ],
)
def test_bad_input_is_one_line_and_status_2(replay, tmp_path, capfd, words, cause):
    assert replay(*words.split()) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line and not (tmp_path / "out").exists()


def test_a_model_that_gives_nan_is_named(replay, capsys):
    save_model("lane.onnx", left=math.nan)
    assert replay("road.png") == 2
    assert "the model gives NaN" in capsys.readouterr().err


def curve(y, z=-1.2, probability=1.0):
    return msgs.Curve(*np.array([X, y + 0 * X, z + 0 * X, 0 * X], np.float32), probability)


@pytest.mark.parametrize("radius", [60.0, -250.0, 1000.0])
def test_curvature_is_that_of_the_line_that_is_seen(radius):
    arc = radius - np.sign(radius) * np.sqrt(np.maximum(radius**2 - X**2, 0))
    lines = [curve(0), curve(arc + 0.05), curve(X**2, probability=0.0), curve(0)]
    assert lane_curvature(msgs.ModelOutput(lane_lines=lines)) == pytest.approx(1 / radius, rel=0.02)


@pytest.mark.parametrize(("y", "k1"), [(1.2, -0.25), (-4.0, -0.25), (1.8, -0.5), (0.0, 0.1)])
def test_pixels_match_opencvs_lens_by_row_and_reach_the_edge(y, k1):
    lens = Lens(1280, 720, 1100.0, 1090.0, 660.0, 380.0, (k1, -0.02, 0.001, 0.002, 0.008))
    u, v = line_pixels(curve(y), lens, Mount(1.2)).T
    optical = np.array([(-y, 1.2, x) for x in (8.0, 13.0, 29.0, 70.0)])
    zero = np.zeros(3)
    expected = cv2.projectPoints(optical, zero, zero, lens.matrix, np.array(lens.distortion))[0]
    assert np.interp(expected[:, 0, 1], v[::-1], u[::-1]) == pytest.approx(
        expected[:, 0, 0], abs=0.2
    )
    assert min(719 - v[0], u[0], 1279 - u[0]) == pytest.approx(0, abs=1e-6)
    assert (np.diff(v) < 0).all()


def test_pixels_end_at_a_crest_and_a_line_out_of_view_has_none():
    lens = Lens(1280, 720, 1000.0, 1000.0, 640.0, 360.0)
    # The sight line grazes z = -1.2 - x^2 / 3000 at 60 m, 0.04 rad below the horizon.
    pixels = line_pixels(curve(1.8, -1.2 - X**2 / 3000), lens, Mount(1.2))
    assert pixels[-1] == pytest.approx([610, 400], abs=3) and (np.diff(pixels[:, 1]) < 0).all()
    assert line_pixels(curve(500.0), lens, Mount(1.2)).shape == (0, 2)
