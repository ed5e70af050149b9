# Where the camera is believed to sit. Angles follow REP 103: pitch looks down, yaw looks left.

float64 forward              # m ahead of base_link
float64 height               # m above the road
float64 roll                 # rad
float64 pitch                # rad
float64 yaw                  # rad
