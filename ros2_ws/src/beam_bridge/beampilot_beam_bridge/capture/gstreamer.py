"""Take pictures from a GStreamer pipeline, uncopied.

This calls the C library, because PyGObject has no wheels, and a pipe from gst-launch would lose
each picture's size, stride and crop.
"""

import ctypes
import functools
import weakref
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np

from beampilot_core.arrays import Pixels

_NULL, _PLAYING = 1, 4  # states
_ERROR = 2  # a type of message
_READ = 1
_META = (("flags", c_int), ("info", c_void_p))


class StreamError(Exception):
    """The pipeline could not be made, or has stopped."""


class _Error(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


class _MapInfo(ctypes.Structure):
    _fields_ = (
        *(("memory", c_void_p), ("flags", c_int), ("data", c_void_p), ("size", c_size_t)),
        ("rest", c_void_p * 9),
    )


class _VideoMeta(ctypes.Structure):
    _fields_ = (
        *(*_META, ("buffer", c_void_p), ("unused", c_int * 6)),
        *(("offset", c_size_t * 4), ("stride", c_int * 4)),
    )


class _CropMeta(ctypes.Structure):
    _fields_ = (*_META, ("box", c_uint * 4))  # left, top, width, height


_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, and then the arguments
    "gst_init": (None, c_void_p, c_void_p),
    "gst_parse_launch": (c_void_p, c_char_p, c_void_p),
    "gst_bin_get_by_name": (c_void_p, c_void_p, c_char_p),
    "gst_element_get_bus": (c_void_p, c_void_p),
    "gst_element_set_state": (c_int, c_void_p, c_int),
    "gst_bus_pop_filtered": (c_void_p, c_void_p, c_int),
    "gst_message_parse_error": (None, c_void_p, c_void_p, c_void_p),
    "gst_app_sink_try_pull_sample": (c_void_p, c_void_p, c_uint64),
    "gst_app_sink_is_eos": (c_int, c_void_p),
    "gst_sample_get_buffer": (c_void_p, c_void_p),
    "gst_sample_get_caps": (c_void_p, c_void_p),
    "gst_caps_get_structure": (c_void_p, c_void_p, c_uint),
    "gst_structure_get_int": (c_int, c_void_p, c_char_p, c_void_p),
    "gst_buffer_map": (c_int, c_void_p, c_void_p, c_int),
    "gst_buffer_unmap": (None, c_void_p, c_void_p),
    "gst_buffer_get_meta": (c_void_p, c_void_p, c_size_t),
    "g_type_from_name": (c_size_t, c_char_p),
    "gst_mini_object_unref": (None, c_void_p),
    "gst_object_unref": (None, c_void_p),
}


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        gst = ctypes.CDLL("libgstapp-1.0.so.0")  # the rest is found through what this links to
    except OSError as error:
        raise StreamError(str(error)) from error
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(gst, name)
        function.restype, function.argtypes = result, arguments
    gst.gst_init(None, None)
    return gst


class Stream:
    """Plays `source`, in gst-launch's notation, and keeps only its newest picture."""

    def __init__(self, source: str) -> None:
        gst = self._gst = _library()
        sink = "appsink name=sink max-buffers=1 drop=true sync=false enable-last-sample=false"
        pipeline = f"{source} ! videoconvert ! video/x-raw,format={{BGRx,BGRA}} ! {sink}"
        error = POINTER(_Error)()
        self._pipeline = gst.gst_parse_launch(pipeline.encode(), byref(error))
        if error:
            raise StreamError(error.contents.message.decode())
        self._sink = gst.gst_bin_get_by_name(self._pipeline, b"sink")
        self._bus = gst.gst_element_get_bus(self._pipeline)
        gst.gst_element_set_state(self._pipeline, _PLAYING)  # a failure shows on the bus

    def pull(self, timeout: float) -> Pixels | None:
        """Return the next BGRA picture, or None if none comes in `timeout` seconds."""
        gst = self._gst
        if sample := gst.gst_app_sink_try_pull_sample(self._sink, round(timeout * 1e9)):
            return self._pixels(sample)
        if message := gst.gst_bus_pop_filtered(self._bus, _ERROR):
            error = POINTER(_Error)()
            gst.gst_message_parse_error(message, byref(error), None)
            raise StreamError(error.contents.message.decode())
        if gst.gst_app_sink_is_eos(self._sink):
            raise StreamError("the stream has ended")
        return None

    def close(self) -> None:
        self._gst.gst_element_set_state(self._pipeline, _NULL)
        for held in (self._bus, self._sink, self._pipeline):
            self._gst.gst_object_unref(held)

    def _pixels(self, sample: int) -> Pixels | None:
        gst, mapping = self._gst, _MapInfo()
        buffer = gst.gst_sample_get_buffer(sample)
        if not gst.gst_buffer_map(buffer, byref(mapping), _READ):
            gst.gst_mini_object_unref(sample)
            return None

        def release() -> None:
            gst.gst_buffer_unmap(buffer, byref(mapping))
            gst.gst_mini_object_unref(sample)

        memory = (ctypes.c_uint8 * mapping.size).from_address(mapping.data or 0)
        weakref.finalize(memory, release)  # when the last array that shows it is gone

        caps = gst.gst_caps_get_structure(gst.gst_sample_get_caps(sample), 0)
        width, height = c_int(), c_int()
        gst.gst_structure_get_int(caps, b"width", byref(width))
        gst.gst_structure_get_int(caps, b"height", byref(height))
        offset, stride = 0, 4 * width.value
        if address := self._meta(buffer, b"GstVideoMetaAPI"):
            layout = _VideoMeta.from_address(address)
            offset, stride = layout.offset[0], layout.stride[0]
        if mapping.size < offset + stride * height.value:
            return None  # a buffer that only tells of a cursor's move has no pixels
        shape = (height.value, width.value, 4)
        pixels: Pixels = np.ndarray(
            shape, np.uint8, np.frombuffer(memory, np.uint8), offset, (stride, 4, 1)
        )
        # GNOME sends a window in the corner of a buffer as large as the monitor.
        if address := self._meta(buffer, b"GstVideoCropMetaAPI"):
            left, top, columns, rows = _CropMeta.from_address(address).box
            if columns and rows:
                return pixels[top : top + rows, left : left + columns]
        return pixels

    def _meta(self, buffer: int, name: bytes) -> int | None:
        kind = self._gst.g_type_from_name(name)  # zero until some element has used it
        return self._gst.gst_buffer_get_meta(buffer, kind) if kind else None
