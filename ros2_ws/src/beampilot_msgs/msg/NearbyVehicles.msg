# The vehicles around ours, in base_link. Only the radar and bsm nodes may read this.

std_msgs/Header header
VehicleBox ego               # ours, for its size and speed
VehicleBox[] vehicles
