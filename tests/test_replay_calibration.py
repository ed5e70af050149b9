import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import topics
from beampilot_core.camera import Lens, Mount, project
from beampilot_core.errors import InputError
from beampilot_core.lens_file import read_lens
from beampilot_core.pictures import CameraFeed, lens_of

ROS = """\
image_width: 1280
image_height: 720
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [1100.5,    0.     ,  650.5,
            0.     , 1090.,  370.5,
            0.     ,    0.     ,    1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.02, -6e-04, 0.0002, 0.008]
rectification_matrix: {rows: 3, cols: 3, data: [1., 0., 0., 0., 1., 0., 0., 0., 1.]}
projection_matrix: {rows: 3, cols: 4, data: [990, 0, 655, 0, 0, 1050, 372, 0, 0, 0, 1, 0]}
"""
LENS = Lens(1280, 720, 1100.5, 1090.0, 650.5, 370.5, (-0.25, 0.02, -0.0006, 0.0002, 0.008))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("calibration") / "camera.yaml"

    def read(text, size=(1280, 720), encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_lens(path, *size)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_ros_file_is_read_as_windows_saves_it_too(read, encoding):
    assert read(ROS.replace("\n", "\r\n"), encoding=encoding) == LENS


@pytest.mark.parametrize("first_line", ["%YAML:1.0", "%YAML 1.2"])
def test_a_file_that_opencv_wrote_is_read(read, first_line):
    file = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.write("image_width", 1280)
    file.write("image_height", 720)
    file.write("camera_matrix", LENS.matrix)
    file.write("distortion_coefficients", np.array([[*LENS.distortion, 0, 0, 0]]).T)
    assert read(first_line + "\n" + file.releaseAndGetString().partition("\n")[2]) == LENS


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        (
            "distortion_model: rational_polynomial",
            [0.6, -0.1, 0.001, -0.002, 0.01, 0.9, 0.03, 0.02],
        ),
        ("distortion_model: equidistant", [-0.04, 0.01, -0.005, 0.001]),
        ("distortion_model: fisheye", [0.0, 0.0, 0.0, 0.0, 0.0]),
        ("fisheye_model: 1", [0.1, 0.02, 0.0, 0.0]),
    ],
)
def test_wide_lenses_project_as_opencvs_do_and_survive_camera_info(read, model, coefficients):
    text = ROS.replace("distortion_model: plumb_bob", model)
    lens = read(text.replace("[-0.25, 0.02, -6e-04, 0.0002, 0.008]", str(coefficients)))
    optical, zero = np.array([[[0.0, 0, 5], [3, 1, 4], [-6, 2, 5]]]), np.zeros(3)
    reference, count = (cv2, 8) if "rational" in model else (cv2.fisheye, 4)
    expected = reference.projectPoints(
        optical, zero, zero, LENS.matrix, np.array(coefficients[:count])
    )
    level = optical[0][:, [2, 0, 1]] * (1, -1, -1)
    assert project(level, lens, Mount()) == pytest.approx(expected[0].reshape(3, 2))
    messages = dict(CameraFeed(lens, Mount()).messages(0.0, np.zeros((720, 1280, 3), np.uint8)))
    preview = lens_of(messages[topics.CAMERA_INFO]).resized(1280, 720)
    assert project(level, preview, Mount()) == pytest.approx(expected[0].reshape(3, 2))


def test_it_is_scaled_to_a_picture_of_the_same_shape(read):
    assert read(ROS, (640, 360)) == Lens(640, 360, 550.25, 545.0, 325.0, 185.0, LENS.distortion)
    assert read(ROS, (854, 480)).width == 854
    with pytest.raises(InputError, match="for 1280x720 pictures, and 640x480 is another shape"):
        read(ROS, (640, 480))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "plumb_bob",
            "equidistant",
            "a fisheye's distortion_coefficients must be k1, k2, k3 and k4",
        ),
        ("plumb_bob", "plump_bob", "did you mean 'plumb_bob'"),
        ("0.008]", "0.008, 0.1, 0, 0, 0.2, 0, 0, 0]", "at most k4, k5 and k6"),
        (", 0.0002, 0.008]", "]", "must be k1, k2, p1, p2 and k3"),
        ("camera_matrix", "matrix", "camera_matrix is required"),
        ("1100.5", ".nan", "must be finite"),
        ("1100.5", "-1100.5", "above 0"),
        ("1100.5", "1100,5", "must have 9 numbers"),
        ("1100.5", "4.2", "gives a view of 179 degrees"),
        ("650.5", "1650.5", "lies outside"),
        ("image_width: 1280", "image_width: 0", "image_width must be 1 to"),
        (ROS, "[1, 2]", "must hold keys and values"),
        (ROS, "", "is empty"),
        pytest.param(ROS, "#" * 1_000_001, "larger than the limit", id="huge"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(read, old, new, cause):
    with pytest.raises(InputError, match=rf"camera\.yaml.*{cause}"):
        read(ROS.replace(old, new))


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(["1280", "1100.5", "1090.", "370.5", "-0.25", "0.008", "plumb_bob", "data"]),
    st.floats().map(repr) | st.integers().map(str) | st.text("[]{}:,&*!-.e19 \n", max_size=6),
)
def test_any_damage_gives_a_usable_lens_or_one_line(read, old, new):
    try:
        lens = read(ROS.replace(old, new))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        u, v = project(np.array([10.0, 0.0, 0.0]), lens, Mount())
        assert -1 < u < 1280 and -1 < v < 720
