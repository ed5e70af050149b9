# What the behaviour layer follows or yields to, nearest first.

std_msgs/Header header
Lead[] leads
bool oncoming_left           # a vehicle is coming toward us in the next lane on that side
bool oncoming_right
