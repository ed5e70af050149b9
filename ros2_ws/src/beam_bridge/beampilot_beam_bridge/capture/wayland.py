"""Capture on Wayland: the portal shares the window, and PipeWire carries its pictures."""

import os
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from beampilot_beam_bridge.capture.gstreamer import Stream, StreamError
from beampilot_beam_bridge.capture.portal import POLL, ScreenCast
from beampilot_beam_bridge.capture.source import NoPictureError, Picture
from beampilot_core.arrays import Pixels

CLOSE_TIME = 0.5  # s; PipeWire can take half a minute to give up on a stream that never started


class WaylandSource:
    """Asks at the first grab, by when the game has a window to choose, and again if that closes."""

    def __init__(self, token_file: Path) -> None:
        self._token_file = token_file
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._share, name="portal", daemon=True)
        self._latest: tuple[Pixels, float] | Exception = _waiting()
        self._grabbed = 0.0

    def grab(self) -> Picture:
        if self._thread.ident is None:
            self._thread.start()
        if isinstance(latest := self._latest, Exception):
            raise latest.with_traceback(None)
        pixels, arrived = latest
        repeated, self._grabbed = arrived == self._grabbed, arrived
        # A compositor sends only changes, so a picture that is still the newest is still true.
        return Picture.whole(pixels, 0.0 if repeated else time.monotonic() - arrived)

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(CLOSE_TIME)

    def _share(self) -> None:
        try:
            while not self._closing.is_set():
                self._stream_one_window()
        except StreamError as error:
            remedy = "Install GStreamer's base and PipeWire plugins, and start beampilot again."
            self._latest = NoPictureError("no_stream", f"PipeWire gives no video: {error}", remedy)
        except Exception as error:  # for `grab` to raise
            self._latest = error

    def _stream_one_window(self) -> None:
        with ExitStack() as held:
            cast = held.enter_context(closing(ScreenCast(self._token_file, self._closing)))
            descriptor, node = cast.start()
            held.callback(os.close, descriptor)
            # Copied, because a compositor has few buffers and stalls while we hold them.
            source = f"pipewiresrc fd={descriptor} path={node} always-copy=true"
            stream = held.enter_context(closing(Stream(source)))
            try:
                while not (self._closing.is_set() or cast.ended()):
                    if (pixels := stream.pull(POLL)) is not None:
                        self._latest = pixels, time.monotonic()
            except StreamError:
                if isinstance(self._latest, Exception):  # it never played, so asking is no use
                    raise
            self._latest = _waiting()


def _waiting() -> NoPictureError:
    text = "the desktop is not sharing the game's window"
    return NoPictureError("window_not_shared", text, "Choose it in the desktop's dialog.")
