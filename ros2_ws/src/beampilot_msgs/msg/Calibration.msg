# What driving has shown of the camera's mounting. Angles are as in CameraMount.

uint8 LEARNING=0             # the mounting is not known yet
uint8 CALIBRATED=1
uint8 MOVED=2                # the camera moved, and is being calibrated again
uint8 INVALID=3              # it points too far off to drive with

std_msgs/Header header
uint8 state
float64 progress             # from 0 to 1
float64 height               # m above the road
float64 pitch                # rad
float64 yaw                  # rad
