# What is around our car, in base_link. In assist mode only radar and bsm make use of it.

std_msgs/Header header
VehicleBox ego               # ours, for its size and speed
VehicleBox[] vehicles
VehicleBox[] obstacles       # what else a radar would show, if the backend knows of it
