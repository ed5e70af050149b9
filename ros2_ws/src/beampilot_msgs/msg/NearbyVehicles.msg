# The vehicles around ours, in base_link. Of the stack, only radar, bsm and the navigator read this.

std_msgs/Header header
VehicleBox ego               # ours, for its size and speed
VehicleBox[] vehicles
