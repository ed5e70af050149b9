# The nearest end of one object, as a forward radar reports it.

uint32 id                    # stays the same while the radar holds the object
float64 x                    # m
float64 y                    # m
float64 relative_speed       # m/s along x: its velocity over the ground less ours
float64 side_speed           # m/s along y, over the ground
bool has_side_speed          # not every radar measures it
float64 length               # m; 0 from a radar that gives no box, and the next two then mean nothing
float64 width
float64 yaw                  # rad
float64 clearance            # m between the road and its underside; 0 if the radar cannot tell
int8 end                     # 1 if x and y are of its front, -1 of its rear; 0 if the radar cannot tell
