# What the controller asks of the car. Backends drop a command that is stale.

uint8 OFF=0                  # the driver drives; only emergency_brake means anything
uint8 DRIVE=1
uint8 STOP=2                 # the stack has given up and is stopping in its lane

std_msgs/Header header
uint32 sequence              # counts up by one, so that a second publisher shows
builtin_interfaces/Time frame_stamp  # capture time of the newest picture that this command used
uint8 mode
float64 curvature            # 1/m wanted now, positive left of the direction of travel
float64 accel                # m/s^2 wanted now, in the direction of travel
float64 steering_angle       # rad at the steering wheel, for cars steered by angle
float64 steering_torque      # -1 to 1, left positive, for cars steered by torque
float64 throttle             # 0 to 1
float64 brake                # 0 to 1
bool saturated               # the steering is at a limit
Gearbox gearbox              # shifted only at rest, and left as it is when the mode turns OFF
float64 emergency_brake      # 0 to 1, even when OFF: it overrides the driver's accelerator
