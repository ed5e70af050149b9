"""What every camera node does: say where it sits, follow the calibration, and warp."""

import dataclasses
from typing import Any, ClassVar

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens
from beampilot_core.daemon import Daemon, on
from beampilot_core.pictures import CAMERA_TOPICS, CameraFeed, camera_transforms, mount_of
from beampilot_core.topics import Topic


def publish_mount(daemon: Daemon, now: float, mount: msgs.CameraMount) -> None:
    daemon.publish(topics.CAMERA_MOUNT, mount)
    daemon.publish(topics.TF_STATIC, camera_transforms(now, mount))


class CameraNode(Daemon):
    """A subclass calls `set_up`, and then `publish_picture` with each picture.

    `camera/mount` is always what the views that follow it are warped for.
    """

    writes: ClassVar[tuple[Topic[Any], ...]] = (
        *(topics.CAMERA_SETUP, topics.CAMERA_MOUNT, topics.TF_STATIC),
        *CAMERA_TOPICS,
    )
    _given: tuple[object, ...] = ()
    _believed: msgs.CameraMount | None = None
    _feed: CameraFeed | None = None
    _whole = True

    def set_up(self, now: float, setup: msgs.CameraSetup) -> None:
        """Start from a mounting, unless it is the last one again, whose calibration holds."""
        if (given := dataclasses.astuple(setup)) != self._given:
            self._given = given
            self._believe(now, setup.mount)
            self.publish(topics.CAMERA_SETUP, setup)

    @on(topics.CALIBRATION)
    def follow(self, now: float, learned: msgs.Calibration) -> None:
        """The calibration moves in small steps, so each is taken at once."""
        if last := self._believed:
            mount = dataclasses.replace(
                last, height=learned.height, pitch=learned.pitch, yaw=learned.yaw
            )
            if mount_of(mount) != mount_of(last):
                self._believe(now, mount)

    @on(topics.WHOLE_VIEWS)
    def suit_model(self, now: float, whole: msgs.Bool) -> None:
        self._whole, self._feed = whole.data, None

    def publish_picture(self, captured: float, picture: Pixels, lens: Lens) -> None:
        assert self._believed, "set_up comes first"
        mount = mount_of(self._believed)
        if self._feed is None or (self._feed.lens, self._feed.mount) != (lens, mount):
            self._feed = CameraFeed(lens, mount, self._whole)
        for topic, message in self._feed.messages(captured, picture, self.is_read(topics.PREVIEW)):
            self.publish(topic, message)

    def _believe(self, now: float, mount: msgs.CameraMount) -> None:
        self._believed = mount
        publish_mount(self, now, mount)
