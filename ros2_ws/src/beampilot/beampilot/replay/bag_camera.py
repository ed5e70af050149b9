"""A bag's pictures, made again into what a camera publishes."""

from typing import Any

import cv2
import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.bag.video import VideoDecoder
from beampilot_core.camera import Lens, Mount
from beampilot_core.pictures import CameraFeed, lens_of, mount_of
from beampilot_core.stamps import seconds
from beampilot_core.topics import Topic

TOPICS: tuple[Topic[Any], ...] = (topics.CAMERA_INFO, topics.CAMERA_MOUNT)


class BagCamera:
    def __init__(self) -> None:
        self._decoder = VideoDecoder()
        self._lens: Lens | None = None
        self._mount: Mount | None = None
        self._feed: tuple[Lens, Mount, CameraFeed] | None = None

    def note(self, topic: Topic[Any], message: Any) -> None:
        if topic is topics.CAMERA_INFO and message.width * message.height:
            self._lens = lens_of(message)
        elif topic is topics.CAMERA_MOUNT:
            self._mount = mount_of(message)

    def picture(self, image: msgs.CompressedImage) -> Pixels | None:
        picture, lens = self._decoder.decode(image), self._lens
        if picture is None or lens is None or picture.shape[:2] == (lens.height, lens.width):
            return picture
        return np.asarray(cv2.resize(picture, (lens.width, lens.height)), np.uint8)

    def views(self, stamped: msgs.Header, picture: Pixels) -> msgs.Image | None:
        """Return the model's views; nothing until the lens and the mounting are known."""
        if self._lens is None or self._mount is None:
            return None
        if self._feed is None or self._feed[:2] != (self._lens, self._mount):
            self._feed = self._lens, self._mount, CameraFeed(self._lens, self._mount)
        views: msgs.Image = next(self._feed[2].messages(seconds(stamped.stamp), picture))[1]
        return views
