# The vehicles around ours, in base_link. Only radar, bsm and the navigator may read this.

std_msgs/Header header
VehicleBox ego               # ours, for its size and speed
VehicleBox[] vehicles
