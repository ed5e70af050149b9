# What the sensors at the car's corners know of the next lanes.

std_msgs/Header header
bool left                    # the lamp: a vehicle is beside ours, or is closing from behind
bool right
bool measures_gaps           # false if the lamps are all that the car gives
float64 left_crowding        # 0 with a safe gap ahead and behind in that lane, up to 1 with none
float64 right_crowding
