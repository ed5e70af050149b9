"""The lens that a picture of the game's window was taken with, and whether it is fit to use."""

import math

import numpy as np

from beampilot_beam_bridge.capture.source import NoPictureError, Picture, Rect
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.pictures import cropped
from beampilot_core.warp import ROAD_VIEW, source_pixels

MIN_SIDE = 160  # px
MIN_ROAD_SEEN = 0.6  # of the model's road view
SAMPLE_ROWS = 16
BLANK_RANGE = 2  # grey levels; dithering alone spans one


def lens_of_window(vertical_fov: float, window: Rect, seen: Rect) -> Lens:
    """Return the lens of the part that is seen. The game's pixels are square, at any shape."""
    focal = window.height / 2 / math.tan(vertical_fov / 2)
    centre = (window.width - 1) / 2, (window.height - 1) / 2
    whole = Lens(window.width, window.height, focal, focal, *centre)
    return cropped(whole, -window.left, -window.top, seen.width, seen.height)


def check_view(lens: Lens, mount: Mount) -> None:
    """Raise unless the picture holds most of what the model looks at."""
    if min(lens.width, lens.height) < MIN_SIDE:
        text = f"only {lens.width}x{lens.height} pixels of the game are showing"
        raise NoPictureError("window_too_small", text, "Make its window larger.")
    pixels = source_pixels(ROAD_VIEW.resized(32, 16), lens, mount)
    seen = ((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=-1).mean()
    if seen < MIN_ROAD_SEEN:
        text = f"the picture holds {seen:.0%} of the road ahead (needs {MIN_ROAD_SEEN:.0%})"
        remedy = "Widen the game's window, move it onto the screen, or level the camera."
        raise NoPictureError("road_out_of_view", text, remedy)


def sample(picture: Picture) -> Pixels:
    """Return a few whole rows, enough to tell one picture from the next. Raise if it is blank."""
    step = max(len(picture.pixels) // SAMPLE_ROWS, 1)
    # Green carries most of the brightness, and the fourth byte means nothing.
    rows = picture.pixels[step // 2 :: step, :, 1].copy()
    if np.ptp(rows) <= BLANK_RANGE:
        remedy = "Run the game in a window or borderless, not in exclusive full screen."
        raise NoPictureError("picture_blank", "the game's picture is all one colour", remedy)
    return rows
