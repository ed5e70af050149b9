# One thing in the world, of any kind, moving or not, as an upright box.

uint8 UNKNOWN=0              # values of kind
uint8 VEHICLE=1
uint8 OBSTACLE=2             # built, or fallen there
uint8 PEDESTRIAN=3
uint8 CYCLIST=4

uint8 CAMERA=1               # bits of sensors; this one is the model's lead
uint8 RADAR=2
uint8 CORNER_RADAR=4
uint8 BOXES=8
uint8 RAYS=16
uint8 DETECTOR=32            # the model's objects

uint32 id                    # the world's own, if the world reports its box
uint8 kind
uint8 sensors                # those that see it now; none while it is only remembered
float64 existence            # the probability that it is there
float64 x                    # m, its middle
float64 y
float64 z                    # m of its underside above ours
float64 yaw                  # rad
bool oriented                # false if only its near end is seen; yaw is then ours, and its size a car's
float64 length               # m
float64 width
float64 vx                   # m/s over the ground
float64 vy
float64 accel                # m/s^2, the way that it goes
float64 yaw_rate             # rad/s
float64 climb                # m/s
float32[16] covariance       # of x, y, vx and vy
float64 scale_std            # the share by which its distance and closing speed may both be off
float64 in_lane              # the probability that it leads our lane, by the camera's last pictures
