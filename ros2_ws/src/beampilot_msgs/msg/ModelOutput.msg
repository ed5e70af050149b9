# What the driving model reads from one picture, in camera_level and stamped with capture time.

uint8 FAR_LEFT=0             # indices into lane_lines
uint8 LEFT=1
uint8 RIGHT=2
uint8 FAR_RIGHT=3

std_msgs/Header header
Curve[] lane_lines           # always four
Curve[] road_edges           # left, right
Curve path                   # where the model would drive
ModelLead[] leads            # the lead now, in 2 s and in 4 s
