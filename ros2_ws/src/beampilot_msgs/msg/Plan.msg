# How the car should move from here, in base_link.

uint8 KEEPING=0              # values of lane_change
uint8 WAITING=1
uint8 BLOCKED=2
uint8 CHANGING=3
uint8 DONE=4
uint8 UNCONFIRMED=5          # the lane is free, and the driver has yet to nudge the wheel
uint8 REFUSED=6              # this signal asks for no lane change, and is left as it is

std_msgs/Header header
builtin_interfaces/Time frame_stamp  # capture time of the newest picture used
bool solved                  # false if a solver failed and this is the last good plan carried on
Curve path                   # where base_link will go; probability is the trust in the road seen
float64 lane_weight          # 1 when following the lane lines, 0 when the model's path alone
float64[] odometer           # m, the places that curvature refers to
float64[] curvature          # 1/m
float64[] times              # s after the stamp, that speed and accel refer to
float64[] speed              # m/s
float64[] accel              # m/s^2
bool hold                    # come to rest and stay there
bool collision_warning
bool emergency_braking
uint8 lane_change
Limits limits
Gearbox gearbox              # in reverse, curvature, speed and accel are along the way that the car goes
float64 lane_doubt           # that has added up over the last pictures; at 1 the lane is lost
