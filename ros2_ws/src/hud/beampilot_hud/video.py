"""Write pictures to an H.264 video that browsers play, and the film node that saves the HUD."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.daemon import Daemon, on
from beampilot_core.files import set_aside, user_path
from beampilot_core.pictures import from_image
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds
from beampilot_hud.viewfinder import letterboxed

_TIME_BASE = Fraction(1, 90_000)  # s; every common frame rate is a whole number of these
# OpenCV converts by BT.601. Untagged, a player would take a large picture for BT.709.
_ENCODING = {"preset": "ultrafast", "crf": "25", "colorspace": "smpte170m", "color_range": "tv"}
# Written in fragments of half a second, which outlive SIGKILL. Closing makes an ordinary mp4 of it.
_MUXING = {"movflags": "+hybrid_fragmented", "frag_duration": "500000", "flush_packets": "1"}


class VideoWriter:
    """An mp4 file whose frames keep their own times. A file already there is set aside."""

    def __init__(self, path: Path, width: int, height: int, rate: Fraction) -> None:
        """`rate` is the usual number of frames a second, which gives the last its length."""
        path.parent.mkdir(parents=True, exist_ok=True)
        set_aside(path)
        path.touch()  # fail now, and by name, if it cannot be written
        # An absolute path is never taken for a URL.
        self._file = av.open(str(path.absolute()), "w", "mp4", dict(_MUXING))
        self._stream = self._file.add_stream("libx264", rate, dict(_ENCODING))
        codec = self._stream.codec_context
        # Browsers play only 4:2:0, which needs even sides.
        codec.width, codec.height = width + width % 2, height + height % 2
        codec.pix_fmt = "yuv420p"
        codec.time_base = _TIME_BASE
        codec.thread_type, codec.thread_count = "FRAME", 4  # each thread holds a frame back
        self._period = round(1 / rate / _TIME_BASE)
        self._origin: int | None = None
        self._last = -1

    def write(self, picture: Pixels, time: float) -> None:
        """Add a BGR picture, taken at `time` seconds on any clock."""
        ticks = round(time / _TIME_BASE)
        if self._origin is None:
            self._origin = ticks
        elif ticks - self._origin <= self._last:  # the clock went back, which a video's cannot
            self._origin = ticks - self._last - self._period
        self._last = ticks - self._origin
        rows, columns = picture.shape[:2]
        if rows % 2 or columns % 2:
            picture = np.pad(picture, ((0, rows % 2), (0, columns % 2), (0, 0)), "edge")
        planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts, frame.time_base = self._last, _TIME_BASE
        self._encode(frame)

    def close(self) -> None:
        with self._file:
            self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._period
            self._file.mux(packet)


@dataclass(frozen=True)
class FilmSettings:
    file: str = setting("drive.mp4", fixed=True, doc="The video. An earlier one is set aside.")


class Film(Daemon):
    """Saves the HUD as an H.264 video. If it is killed, less than a second of that is lost."""

    name = "film"
    slow = True
    essential = False
    settings: FilmSettings

    def __init__(self, settings: FilmSettings | None = None) -> None:
        super().__init__(settings)
        self._writer: VideoWriter | None = None
        self._size = (0, 0)

    @on(topics.HUD)
    def record(self, now: float, image: msgs.Image) -> None:
        if self._writer is None:
            self._size = image.width, image.height
            self._writer = VideoWriter(user_path(self.settings.file), *self._size, Fraction(20))
        # The HUD follows its window's size, which a video cannot.
        picture = letterboxed(from_image(image), *self._size)
        self._writer.write(picture, seconds(image.header.stamp))

    def stop(self) -> None:
        if self._writer:
            self._writer.close()
