# The game's view, as the mod has confirmed it. Sent on a change; a new window size is none.

bool active                  # the driving camera fills the window, with the game's interface hidden
bool wide
float64 vertical_fov         # rad, over the window's whole height
CameraMount mount
