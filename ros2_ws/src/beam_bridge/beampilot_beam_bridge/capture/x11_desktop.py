"""The windows of an X11 display."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.error import ConnectionClosedError, DisplayError, XError

from beampilot_beam_bridge.capture.source import Rect
from beampilot_core.errors import InputError


def connect() -> Any:
    try:
        display = Display()
    except DisplayError as error:
        raise InputError(f"cannot open the X11 display that DISPLAY names: {error}") from error
    # A window can vanish between any two requests. Those that have a reply still raise.
    display.set_error_handler(lambda *_: None)
    return display


def disconnect(display: Any) -> None:
    with suppress(ConnectionClosedError):
        display.close()


class X11Desktop:
    def __init__(self) -> None:
        self._display = connect()
        self._root = self._display.screen().root

    def windows(self) -> list[int]:
        # A window manager puts each window in a frame, and lists them here.
        listed = self._property(self._root, "_NET_CLIENT_LIST")
        return list(listed or (child.id for child in self._root.query_tree().children))

    def title(self, window: int) -> str:
        with suppress(XError):
            for name in ("_NET_WM_NAME", "WM_NAME"):
                if isinstance(title := self._property(self._resource(window), name), bytes):
                    return title.decode(errors="replace")
        return ""

    def screen(self) -> Rect:
        return self._inside(self._root)

    def place(self, window: int) -> Rect | None:
        with suppress(XError):
            if (resource := self._resource(window)).get_attributes().map_state == X.IsViewable:
                return self._inside(resource)
        return None

    def above(self, window: int) -> Iterator[Rect]:
        with suppress(XError):
            frame = self._resource(window)
            while (parent := frame.query_tree().parent) != self._root:
                frame = parent
            stack = [child.id for child in self._root.query_tree().children]  # the lowest first
            for other in stack[stack.index(frame.id) + 1 :] if frame.id in stack else ():
                attributes = self._resource(other).get_attributes()
                if attributes.win_class == X.InputOutput and (place := self.place(other)):
                    yield place

    def close(self) -> None:
        disconnect(self._display)

    def _resource(self, window: int) -> Any:
        return self._display.create_resource_object("window", window)

    def _property(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType, 256)
        return found and found.value

    def _inside(self, window: Any) -> Rect:
        size, corner = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        return Rect(corner.x, corner.y, size.width, size.height)
