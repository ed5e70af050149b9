"""The camera's previews as H.264, a third of their size as JPEG, and back to pictures."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from beampilot_core import msgs
from beampilot_core.arrays import Pixels

RATE = 20  # frames a second
KEY_FRAMES = 40  # frames from one that stands alone to the next
# With no latency each picture gives its packet at once, so a killed recorder holds none back.
_ENCODING = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "x264-params": "cabac=1:deblock=0,0",  # the preset leaves these out, and blocks then show
    "crf": "23",
    "maxrate": "1300k",
    "bufsize": "1300k",
}


class VideoEncoder:
    def __init__(self) -> None:
        self._jpeg = av.CodecContext.create("mjpeg", "r")
        self._jpeg.thread_count = 1
        self._size = (0, 0)
        self._frames = 0

    def encode(self, preview: msgs.CompressedImage) -> msgs.CompressedImage | None:
        """Return the preview as one frame of the stream; nothing if it is no JPEG."""
        try:
            (frame,) = self._jpeg.decode(av.Packet(preview.data.tobytes() or b"\0"))
        except (av.FFmpegError, ValueError):
            return None
        # 4:2:0 needs even sides. Readers scale pictures to their lens, which undoes this.
        size = (frame.width + frame.width % 2, frame.height + frame.height % 2)
        if size != self._size:
            self._open(size)
        frame = frame.reformat(*size, "yuvj420p")
        frame.pts, frame.pict_type = self._frames, PictureType.NONE
        self._frames += 1
        data = b"".join(map(bytes, self._h264.encode(frame)))
        return msgs.CompressedImage(preview.header, "h264", np.frombuffer(data, np.uint8))

    def _open(self, size: tuple[int, int]) -> None:
        self._size = size
        self._h264 = codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height = size
        codec.pix_fmt, codec.gop_size, codec.thread_count = "yuvj420p", KEY_FRAMES, 1
        codec.time_base, codec.framerate = Fraction(1, RATE), Fraction(RATE)
        codec.options = dict(_ENCODING)


class VideoDecoder:
    def __init__(self) -> None:
        self._h264 = av.CodecContext.create("h264", "r")
        self._h264.thread_count = 1  # with more, pictures would come out late

    def decode(self, image: msgs.CompressedImage) -> Pixels | None:
        """Return the BGR picture of a frame or of a still; nothing before the first key frame."""
        if not image.data.size:
            return None
        if image.format != "h264":
            return cv2.imdecode(image.data, cv2.IMREAD_COLOR)  # type: ignore[return-value]
        try:
            frames = self._h264.decode(av.Packet(image.data.tobytes()))
        except av.FFmpegError:
            return None
        return np.asarray(frames[-1].to_ndarray(format="bgr24"), np.uint8) if frames else None
