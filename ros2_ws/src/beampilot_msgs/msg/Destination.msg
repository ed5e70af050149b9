# Where the driver has asked to go, in the map frame.

geometry_msgs/Point[] stops  # the last is the goal; empty when there is none
geometry_msgs/Point[] path   # the way that the car's own GPS would take, if it has one
