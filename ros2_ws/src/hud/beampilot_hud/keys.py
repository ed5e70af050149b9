"""The window's keys, by SDL's names for them, and their help."""

from beampilot_core.msgs import Keys

BUTTONS = {
    **dict.fromkeys(("e", "return", "enter"), Keys.ENGAGE),
    **dict.fromkeys(("c", "backspace"), Keys.CANCEL),
    "z": Keys.SIGNAL_LEFT,
    "x": Keys.SIGNAL_RIGHT,
    "t": Keys.TRIP,
    "r": Keys.SHIFT,
}
SPEED_STEPS = {
    **dict.fromkeys(("+", "=", "[+]", "page up"), 1),
    **dict.fromkeys(("-", "[-]", "page down"), -1),
}
SPEED_STEP = 5  # km/h or mph
LEFT, RIGHT, ACCELERATE, BRAKE = HELD = ("left", "right", "up", "down")
CARDS, HELP, QUIT = ("tab",), ("h", "f1"), ("q", "escape")

DRIVING_HELP = (
    ("E", "Engage"),
    ("C", "Cancel"),
    ("+  \N{MINUS SIGN}", "Set the speed"),
    ("Z  X", "Signal left, right"),
    ("Left  Right", "Steer, or tap to nudge"),
    ("Up  Down", "Accelerate, brake"),
    ("R", "Reverse or drive, at rest"),
    ("T", "Start the scenario's trip"),
)
WINDOW_HELP = (("Tab", "Diagnostics"), ("H", "This help"), ("Q", "Quit"))
