# Everything that the tracker believes to be around the car, in odom.

std_msgs/Header header
TrackedObject[] objects
float64 x                    # m, base_link at the stamp
float64 y
float64 yaw                  # rad
float64 radar_range          # m ahead that a working radar covers; 0 if there is none
bool complete                # the list is the world's own, as on a trip
