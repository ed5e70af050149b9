"""The HUD's colours, in OpenCV's order: blue, green, red."""

Colour = tuple[int, int, int]

WHITE: Colour = (250, 247, 244)
MUTED: Colour = (200, 188, 178)
INK: Colour = (34, 24, 17)
GREEN: Colour = (160, 214, 52)  # the stack drives
BLUE: Colour = (250, 184, 110)  # it only watches, or informs
AMBER: Colour = (66, 184, 250)
RED: Colour = (62, 56, 214)
CORAL: Colour = (120, 128, 250)  # road edges
LANE: Colour = (255, 226, 170)  # tinted, to be told from the paint beneath it

# The backdrop that stands in for a picture.
SKY: Colour = (46, 30, 20)
HORIZON: Colour = (96, 72, 52)
GROUND: Colour = (44, 36, 31)
