"""Camera pictures as messages: what every camera source publishes, and how to read it back."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.stamps import header
from beampilot_core.topics import Topic
from beampilot_core.warp import Warp

CAMERA_TOPICS = (topics.VIEWS, topics.CAMERA_INFO, topics.PREVIEW)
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


def lens_of(info: msgs.CameraInfo) -> Lens:
    fx, _, cx, _, fy, cy, *_ = info.k.tolist()
    return Lens(info.width, info.height, fx, fy, cx, cy, tuple(info.d.tolist()))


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


class CameraFeed:
    """Warps at the source, so that full-size pictures never cross between processes."""

    def __init__(self, lens: Lens, mount: Mount) -> None:
        self._lens = lens
        self._warp = Warp(lens, mount)

    def messages(self, captured: float, picture: Pixels) -> Iterator[tuple[Topic[Any], Any]]:
        """Yield what to publish for one picture, the views first: the car is waiting for them."""
        yield topics.VIEWS, to_image(self._warp(picture), header(captured, frames.CAMERA_LEVEL))
        lens, stamped = self._lens, header(captured, frames.CAMERA_OPTICAL)
        info = msgs.CameraInfo(stamped, lens.height, lens.width, "plumb_bob")
        info.d, info.k = np.array(lens.distortion), lens.matrix.astype(np.float64).ravel()
        info.r, info.p = np.eye(3).ravel(), (lens.matrix @ np.eye(3, 4)).ravel()
        yield topics.CAMERA_INFO, info
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        yield (
            topics.PREVIEW,
            msgs.CompressedImage(stamped, "bgr8; jpeg compressed bgr8", jpeg.ravel()),
        )
