# The pose filter's estimate of how base_link moves.

std_msgs/Header header
float64 x                    # m in odom
float64 y
float64 yaw                  # rad in odom, never wrapped
float64 odometer             # m travelled
float64 speed                # m/s forward
float64 side_speed           # m/s left
float64 yaw_rate             # rad/s
float64 accel                # m/s^2 forward
float64 bank                 # rad, positive when the left side is lower
float64 grade                # rad, positive when climbing
