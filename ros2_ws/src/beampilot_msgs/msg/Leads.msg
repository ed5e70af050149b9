# The vehicles in our path, nearest first.

std_msgs/Header header
Lead[] leads
