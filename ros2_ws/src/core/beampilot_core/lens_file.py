"""Read a camera calibration file, as ROS's camera_calibration or OpenCV saves it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from beampilot_core.camera import Lens
from beampilot_core.errors import InputError, unknown
from beampilot_core.files import read_text
from beampilot_core.settings import build, describe, setting
from beampilot_core.yaml_text import parse_yaml

MIN_FOV, MAX_FOV = 10.0, 170.0  # degrees
MAX_COEFFICIENT = 1e4
SAME_SHAPE = 0.01  # scaled videos are rounded to even sizes, as 854x480 is
_MODELS = ("plumb_bob", "rational_polynomial", "equidistant", "fisheye")
# OpenCV's files have a first line and a tag that are not standard YAML.
_OPENCV_MARKS = re.compile(r"%YAML:1\.\d|!!opencv-matrix")


@dataclass(frozen=True)
class _Calibration:
    image_width: int = setting(unit="px", low=1, high=100_000, doc="When it was calibrated.")
    image_height: int = setting(unit="px", low=1, high=100_000, doc="When it was calibrated.")
    camera_matrix: tuple[float, ...] = setting(doc="fx 0 cx, 0 fy cy, 0 0 1.")
    distortion_coefficients: tuple[float, ...] = setting(doc="As `Lens` has them.")
    distortion_model: str = setting("plumb_bob", doc="ROS's name for it.")
    fisheye_model: int = setting(0, low=0, high=1, doc="OpenCV's flag for the equidistant model.")


def read_lens(path: Path, width: int, height: int) -> Lens:
    """Return the file's lens, scaled to pictures of the given size."""
    if not (text := read_text(path)):
        raise InputError(f"{path} is empty")
    content = parse_yaml(_OPENCV_MARKS.sub("", text), path)
    try:
        lens = _lens(build(_Calibration, _known_values(content), ""))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not math.isclose(lens.width / lens.height, width / height, rel_tol=SAME_SHAPE):
        raise InputError(
            f"{path} is for {lens.width}x{lens.height} pictures, and {width}x{height} is another"
            " shape; calibrate at that size, or give the field of view"
        )
    return lens.resized(width, height)


def _known_values(content: object) -> object:
    """Drop the many keys that tools add, and reduce each matrix to its numbers."""
    if not isinstance(content, Mapping):
        return content
    return {
        key: value.get("data") if isinstance(value, Mapping) else value
        for key, value in content.items()
        if key in describe(_Calibration)
    }


def _lens(file: _Calibration) -> Lens:
    if len(file.camera_matrix) != 9:
        raise InputError(f"camera_matrix must have 9 numbers, not {len(file.camera_matrix)}")
    fx, skew, cx, zero, fy, cy, *last_row = file.camera_matrix
    if (zero, *last_row) != (0, 0, 0, 1) or min(fx, fy) <= 0 or abs(skew) > 0.01 * fx:
        raise InputError("camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], fx and fy above 0")
    width, height = file.image_width, file.image_height
    if not (0 < cx < width and 0 < cy < height):
        raise InputError(f"the optical centre ({cx:g}, {cy:g}) lies outside {width}x{height}")
    if not MIN_FOV <= (fov := math.degrees(2 * math.atan(width / 2 / fx))) <= MAX_FOV:
        raise InputError(f"fx gives a view of {fov:.3g} degrees, not {MIN_FOV:g} to {MAX_FOV:g}")
    if not 1 / 3 < fy / fx < 3:
        raise InputError(f"fx ({fx:g}) and fy ({fy:g}) are too unlike to be one camera's")
    return Lens(width, height, fx, fy, cx, cy, *_distortion(file))


def _distortion(file: _Calibration) -> tuple[tuple[float, ...], bool]:
    """Return the coefficients, and whether they are a fisheye's."""
    model, values = file.distortion_model.lower() or "plumb_bob", file.distortion_coefficients
    if model not in _MODELS:
        raise unknown("distortion_model", model, _MODELS)
    if any(abs(value) > MAX_COEFFICIENT for value in values):
        raise InputError(f"distortion_coefficients must be within {MAX_COEFFICIENT:g}")
    padded = (*values, *[0.0] * 8)
    if file.fisheye_model or model in ("equidistant", "fisheye"):
        if len(values) < 4 or any(values[4:]):
            raise InputError("a fisheye's distortion_coefficients must be k1, k2, k3 and k4")
        return padded[:4], True
    if len(values) in (1, 2, 3) or any(values[8:]):
        raise InputError(
            "distortion_coefficients must be k1, k2, p1, p2 and k3, and at most k4, k5 and k6 more"
        )
    # The rational model is plumb_bob with more terms, so it is the same while they are zero.
    return padded[: 8 if any(values[5:]) else 5], False
