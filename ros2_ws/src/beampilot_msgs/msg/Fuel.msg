# The tank or battery, and where it can be filled.

std_msgs/Header header
float64 level                # 0 to 1
geometry_msgs/Point[] stations  # in the map frame, only those that serve this car
