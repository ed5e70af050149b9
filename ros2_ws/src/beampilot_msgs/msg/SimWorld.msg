# The simulator's truth in the map frame, for its own camera. No node of the stack may read this.

std_msgs/Header header
VehicleBox[] vehicles        # ours first
float64[] stations           # m along the road, one for each vehicle
float64[] offsets            # m left of lane 0's centre
TrafficSignal[] signals      # in a town
VehicleBox[] obstacles       # those near us that a car could hit
