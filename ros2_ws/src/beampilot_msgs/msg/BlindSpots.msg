# Whether a vehicle is beside ours, or soon will be.

std_msgs/Header header
bool left
bool right
