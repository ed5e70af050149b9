# From the car's own monitor. A wheel with no reading has 0.

std_msgs/Header header
float64[4] pressure          # Pa above the air: front left, front right, rear left, rear right
bool warning
