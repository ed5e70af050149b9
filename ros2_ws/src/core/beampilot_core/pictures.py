"""Camera pictures as messages: what every camera source publishes, and how to read it back."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.numeric import clamp
from beampilot_core.stamps import header
from beampilot_core.topics import Topic
from beampilot_core.warp import WIDE_VIEW, Pyramid, Warp, level_for

CAMERA_TOPICS = (topics.VIEWS, topics.CAMERA_INFO, topics.PREVIEW)
PREVIEW_WIDTH = 640  # px, at most
_JPEG_QUALITY = 75


def to_image(picture: Pixels, stamped: msgs.Header) -> msgs.Image:
    """Return a BGR or one-channel picture as a message, without copying it."""
    height, width = picture.shape[:2]
    encoding = "bgr8" if picture.ndim == 3 else "mono8"
    step = picture.size // height
    return msgs.Image(stamped, height, width, encoding, 0, step, picture.reshape(-1))


def from_image(image: msgs.Image) -> Pixels:
    channels = (3,) if image.encoding == "bgr8" else ()
    return image.data.reshape(image.height, image.width, *channels)


def to_jpeg(picture: Pixels, stamped: msgs.Header, quality: int) -> msgs.CompressedImage:
    """Return a BGR picture as a message that ROS's viewers can show."""
    _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return msgs.CompressedImage(stamped, "bgr8; jpeg compressed bgr8", jpeg.ravel())


def lens_of(info: msgs.CameraInfo) -> Lens:
    fx, _, cx, _, fy, cy, *_ = info.k.tolist()
    fisheye = info.distortion_model == "equidistant"
    return Lens(info.width, info.height, fx, fy, cx, cy, tuple(info.d.tolist()), fisheye)


def mount_of(mount: msgs.CameraMount) -> Mount:
    return Mount(mount.height, mount.pitch, mount.yaw, mount.roll)


def camera_transforms(now: float, mount: msgs.CameraMount) -> msgs.TFMessage:
    """Return the static transforms from base_link to the camera's frames."""
    lens = (mount.forward, 0.0, mount.height)
    angles = (mount.roll, mount.pitch, mount.yaw)
    optical = (-np.pi / 2, 0.0, -np.pi / 2)
    return msgs.TFMessage(
        [
            frames.transform(now, frames.BASE, frames.CAMERA_LEVEL, position=lens),
            frames.transform(now, frames.CAMERA_LEVEL, frames.CAMERA, angles=angles),
            frames.transform(now, frames.CAMERA, frames.CAMERA_OPTICAL, angles=optical),
        ]
    )


def cropped(lens: Lens, left: int, top: int, width: int, height: int) -> Lens:
    """Return the lens of a part of the picture."""
    return dataclasses.replace(
        lens, width=width, height=height, cx=lens.cx - left, cy=lens.cy - top
    )


class _Preview:
    """Shrinks a large picture. A wide one loses its edges instead, or the road would be a speck."""

    def __init__(self, lens: Lens) -> None:
        self._level = level_for(max(min(lens.width / PREVIEW_WIDTH, lens.fx / WIDE_VIEW.fx), 1.0))
        width, height = lens.width >> self._level, lens.height >> self._level
        whole = cropped(lens, 0, 0, width << self._level, height << self._level)
        halved = whole.resized(width, height)
        kept = min(PREVIEW_WIDTH * max(halved.fx / WIDE_VIEW.fx, 1.0) / width, 1.0)
        columns, rows = round(width * kept), round(height * kept)
        left = int(clamp(halved.cx - columns / 2 + 1, 0, width - columns))
        top = int(clamp(halved.cy - rows / 2 + 1, 0, height - rows))
        self._part = np.s_[top : top + rows, left : left + columns]
        zoom = min(PREVIEW_WIDTH / columns, 1.0)
        part = cropped(halved, left, top, columns, rows)
        self.lens = part.resized(round(columns * zoom), round(rows * zoom))

    def __call__(self, pyramid: Pyramid) -> Pixels:
        part = pyramid[self._level][self._part]
        return np.asarray(cv2.resize(part, (self.lens.width, self.lens.height)), np.uint8)


class CameraFeed:
    """Warps at the source, so that full-size pictures never cross between processes."""

    def __init__(self, lens: Lens, mount: Mount, whole: bool = True) -> None:
        self.lens, self.mount = lens, mount
        self._warp = Warp(lens, mount, whole)
        self._preview = _Preview(lens)

    def messages(
        self, captured: float, picture: Pixels, preview: bool = True
    ) -> Iterator[tuple[Topic[Any], Any]]:
        """Yield what to publish for a BGR or BGRA picture. The car waits for the first."""
        pyramid = Pyramid(picture)
        yield topics.VIEWS, to_image(self._warp(pyramid), header(captured, frames.CAMERA_LEVEL))
        lens, stamped = self._preview.lens, header(captured, frames.CAMERA_OPTICAL)
        info = msgs.CameraInfo(stamped, lens.height, lens.width, lens.distortion_model)
        info.d, info.k = np.array(lens.distortion), lens.matrix.astype(np.float64).ravel()
        info.r, info.p = np.eye(3).ravel(), (lens.matrix @ np.eye(3, 4)).ravel()
        yield topics.CAMERA_INFO, info
        if preview:
            yield topics.PREVIEW, to_jpeg(self._preview(pyramid), stamped, _JPEG_QUALITY)
