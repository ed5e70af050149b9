"""The windows of a Microsoft Windows desktop."""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import byref, sizeof
from ctypes.wintypes import BOOL, DWORD, HWND, LPARAM, POINT, RECT

from beampilot_beam_bridge.capture.source import Rect

assert sys.platform == "win32"  # type checkers on other systems read no further

_PER_MONITOR_AWARE = ctypes.c_void_p(-3)
_VIRTUAL_SCREEN = (76, 77, 78, 79)  # system metrics: left, top, width, height
_EXTENDED_STYLE, _CLICK_THROUGH = -20, 0x20
_FRAME_BOUNDS, _CLOAKED = 9, 14  # attributes of the window manager
_EXCLUDED_FROM_CAPTURE = 0x11
_Visitor = ctypes.WINFUNCTYPE(BOOL, HWND, LPARAM)


class Win32Desktop:
    def __init__(self) -> None:
        # Our own handles on the libraries, whose declared types nobody else can change.
        self._user, self._dwm = ctypes.WinDLL("user32"), ctypes.WinDLL("dwmapi")

    def windows(self) -> list[int]:
        """Return the visible windows, the frontmost first."""
        found: list[int] = []

        def visit(window: int, _: int) -> bool:
            if self._user.IsWindowVisible(HWND(window)):
                found.append(window)
            return True

        self._user.EnumWindows(_Visitor(visit), LPARAM())
        return found

    def title(self, window: int) -> str:
        # GetWindowText would wait for a window of our own process, such as the HUD's, to answer.
        text = ctypes.create_unicode_buffer(256)
        self._user.InternalGetWindowText(HWND(window), text, len(text))
        return text.value

    def screen(self) -> Rect:
        self._count_real_pixels()
        return Rect(*map(self._user.GetSystemMetrics, _VIRTUAL_SCREEN))

    def place(self, window: int) -> Rect | None:
        self._count_real_pixels()
        handle, size, corner = HWND(window), RECT(), POINT()
        if not (self._showing(handle) and self._user.GetClientRect(handle, byref(size))):
            return None
        self._user.ClientToScreen(handle, byref(corner))
        return Rect(corner.x, corner.y, size.right, size.bottom)

    def above(self, window: int) -> Iterator[Rect]:
        stack = self.windows()
        for handle in map(HWND, stack[: stack.index(window)] if window in stack else ()):
            affinity, box = DWORD(), RECT()
            self._user.GetWindowDisplayAffinity(handle, byref(affinity))
            # The overlays of graphics drivers and chat programs span the screen, and are clear.
            overlay = self._user.GetWindowLongW(handle, _EXTENDED_STYLE) & _CLICK_THROUGH
            if self._showing(handle) and not overlay and affinity.value != _EXCLUDED_FROM_CAPTURE:
                # Unlike GetWindowRect, this leaves out the invisible border.
                self._dwm.DwmGetWindowAttribute(handle, _FRAME_BOUNDS, byref(box), sizeof(box))
                yield Rect(box.left, box.top, box.right - box.left, box.bottom - box.top)

    def close(self) -> None:
        """Nothing is held open."""

    def _showing(self, handle: HWND) -> bool:
        cloaked = DWORD()  # as on another virtual desktop
        self._dwm.DwmGetWindowAttribute(handle, _CLOAKED, byref(cloaked), sizeof(cloaked))
        return not (cloaked.value or self._user.IsIconic(handle))

    def _count_real_pixels(self) -> None:
        """On a scaled display Windows would otherwise give this thread made-up coordinates."""
        self._user.SetThreadDpiAwarenessContext(_PER_MONITOR_AWARE)
