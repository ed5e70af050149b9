# The car's own cruise control, as far as its buttons reveal it.

std_msgs/Header header
bool active
float64 set_speed            # m/s over the ground, dead-reckoned
float64 driver_speed         # m/s that the driver set, which is never exceeded
