"""The MIT-SHM extension, which python-xlib lacks: pixels arrive in shared memory, uncopied."""

import mmap
import os
import socket
from typing import Any

import numpy as np
from Xlib import X
from Xlib.protocol import rq

from beampilot_core.arrays import Pixels

EXTENSION = "MIT-SHM"
_ALL_PLANES = 0xFFFFFFFF


class _Detach(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(rq.Card8("opcode"), rq.Opcode(2), rq.RequestLength(), rq.Card32("segment"))


class _GetImage(rq.ReplyRequest):  # type: ignore[misc]
    _request = rq.Struct(
        *(rq.Card8("opcode"), rq.Opcode(4), rq.RequestLength(), rq.Drawable("drawable")),
        *(rq.Int16("x"), rq.Int16("y"), rq.Card16("width"), rq.Card16("height")),
        *(rq.Card32("planes"), rq.Card8("format"), rq.Pad(3)),
        *(rq.Card32("segment"), rq.Card32("offset")),
    )
    _reply = rq.Struct(
        *(rq.ReplyCode(), rq.Card8("depth"), rq.Card16("sequence_number"), rq.ReplyLength()),
        rq.Pad(24),
    )


class _AttachFd(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(
        *(rq.Card8("opcode"), rq.Opcode(6), rq.RequestLength()),
        *(rq.Card32("segment"), rq.Bool("read_only"), rq.Pad(3)),
    )


class _Courier(socket.socket):
    """A socket that passes a file descriptor along with the next bytes that it sends."""

    descriptor: int | None = None

    def send(self, data: Any, flags: int = 0, /) -> int:
        descriptor, self.descriptor = self.descriptor, None
        if descriptor is None:
            return super().send(data, flags)
        return socket.send_fds(self, [data], [descriptor])


def supported(display: Any) -> bool:
    local = display.display.socket.family == socket.AF_UNIX
    return local and display.query_extension(EXTENSION) is not None


class SharedImage:
    """Reads drawables into one buffer, which grows to fit."""

    def __init__(self, display: Any) -> None:
        self._display = display
        connection = display.display
        self._courier = connection.socket = _Courier(fileno=connection.socket.detach())
        opcode = display.query_extension(EXTENSION).major_opcode
        segment = connection.allocate_resource_id()
        self._common = {"display": connection, "opcode": opcode, "segment": segment}
        self._buffer: Pixels = np.empty(0, np.uint8)

    def read(self, drawable: Any, x: int, y: int, width: int, height: int) -> Pixels:
        """Return BGRA pixels, which the next call overwrites."""
        size = 4 * width * height
        if size > self._buffer.size:
            self._grow(size)
        area = {"x": x, "y": y, "width": width, "height": height}
        _GetImage(
            drawable=drawable,
            planes=_ALL_PLANES,
            format=X.ZPixmap,
            offset=0,
            **area,
            **self._common,
        )
        return self._buffer[:size].reshape(height, width, 4)

    def _grow(self, size: int) -> None:
        if self._buffer.size:
            _Detach(**self._common)
        with os.fdopen(os.memfd_create("beampilot-capture"), "r+b") as memory:
            memory.truncate(size)
            self._buffer = np.frombuffer(mmap.mmap(memory.fileno(), size), np.uint8)
            self._courier.descriptor = memory.fileno()
            _AttachFd(read_only=False, **self._common)
            self._display.sync()
