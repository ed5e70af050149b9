"""Capture an X11 window itself, so that neither other windows nor the screen's edge matter."""

from Xlib.error import XError
from Xlib.ext import composite

from beampilot_beam_bridge.capture import x11_shm
from beampilot_beam_bridge.capture.source import NoPictureError, Picture, window_hidden
from beampilot_beam_bridge.capture.tracker import Tracker
from beampilot_beam_bridge.capture.x11_desktop import X11Desktop, connect, disconnect


def supported() -> bool:
    display = connect()
    try:
        return bool(display.has_extension(composite.extname)) and x11_shm.supported(display)
    finally:
        disconnect(display)


class X11Source:
    """Has the server draw the window into a pixmap of its own, and reads that."""

    def __init__(self, title: str) -> None:
        self._display = connect()
        self._display.composite_query_version()  # the protocol asks for this first
        self._image = x11_shm.SharedImage(self._display)
        self._tracker = Tracker(X11Desktop(), title, obscure=False)
        self._redirected = 0

    def grab(self) -> Picture:
        window = self._display.create_resource_object("window", self._tracker.sighting().window)
        if window.id != self._redirected:  # until we disconnect
            window.composite_redirect_window(composite.RedirectAutomatic)
            self._redirected = window.id
        # Each resize makes a new pixmap, so it is asked for, and measured, every time.
        pixmap = window.composite_name_window_pixmap()
        try:
            size = window.get_geometry()
            if size.depth not in (24, 32):
                text = f"the game's window has {size.depth} bits a pixel"
                raise NoPictureError("window_depth", text, "Set the display to 24 bits.")
            border = size.border_width
            return Picture.whole(self._image.read(pixmap, border, border, size.width, size.height))
        except XError as error:
            self._redirected = 0  # a new window may come to have the same number
            raise window_hidden() from error
        finally:
            pixmap.free()

    def close(self) -> None:
        self._tracker.close()
        disconnect(self._display)
