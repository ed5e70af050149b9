"""The HUD's colours, in OpenCV's order: blue, green, red."""

Colour = tuple[int, int, int]

WHITE: Colour = (250, 247, 244)
MUTED: Colour = (204, 192, 182)
TRACK: Colour = (112, 98, 88)  # the empty part of a gauge
INK: Colour = (32, 22, 15)
GREEN: Colour = (160, 214, 52)  # the stack drives
BLUE: Colour = (250, 184, 110)  # it only watches, or informs
VIOLET: Colour = (252, 156, 182)  # it would drive, but sends nothing
AMBER: Colour = (66, 184, 250)
RED: Colour = (58, 48, 208)
CORAL: Colour = (120, 128, 250)  # danger, on a dark ground
LANE: Colour = (255, 232, 190)  # tinted, to be told from the paint beneath it

# The scenery that stands in for a picture.
SKY: Colour = (40, 26, 17)
HORIZON: Colour = (84, 62, 44)
GROUND: Colour = (46, 35, 27)
ASPHALT: Colour = (76, 62, 52)
VEHICLE: Colour = (176, 160, 148)
GLASS: Colour = (104, 78, 54)
