"""Capture the part of the screen where the window is: on Windows, or on X11 without Composite."""

import mss
import numpy as np

from beampilot_beam_bridge.capture.source import NoPictureError, Picture, Rect
from beampilot_beam_bridge.capture.tracker import Desktop, Tracker

RIM = 0.05  # of each side, which a task bar or a neighbour's shadow may cover


class ScreenSource:
    def __init__(self, desktop: Desktop, title: str) -> None:
        self._screen = mss.MSS()
        self._tracker = Tracker(desktop, title, obscure=True)

    def grab(self) -> Picture:
        sighting = self._tracker.sighting()
        left, top, width, height = sighting.place
        seen = sighting.place.overlap(sighting.screen)
        if not seen.area:
            text = "the game's window is off the screen"
            raise NoPictureError("window_off_screen", text, "Move it onto the screen.")
        across, down = round(RIM * width), round(RIM * height)
        middle = Rect(left + across, top + down, width - 2 * across, height - 2 * down)
        if any(other.overlap(middle).overlap(seen).area for other in sighting.above):
            text = "another window is in front of the game"
            raise NoPictureError("window_covered", text, "Move it aside, or click on the game.")
        try:
            shot = self._screen.grab(seen._asdict())
        except mss.ScreenShotError as error:
            text = f"the screen cannot be read: {error}"
            raise NoPictureError("screen_unreadable", text, "Unlock the screen.") from error
        pixels = np.frombuffer(shot.raw, np.uint8).reshape(seen.height, seen.width, 4)
        return Picture(pixels, Rect(left - seen.left, top - seen.top, width, height))

    def close(self) -> None:
        self._tracker.close()
        self._screen.close()
