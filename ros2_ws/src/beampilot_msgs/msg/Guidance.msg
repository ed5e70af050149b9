# The next stretch of a trip, for the planner. It takes the place of what the camera sees.
# Distances run along the rear axle's path, from where it is at the stamp, the way the car is to go.

std_msgs/Header header
uint32 trip                  # 0 when there is none, and the other fields then mean nothing
float64 offset               # m that the path lies left of the rear axle
float64 heading              # rad that the path points left of the direction of travel
float64[] distances          # m
float64[] curvature          # 1/m at those distances
float64[] speed_limit        # m/s at those distances, before any slowing for bends
float64 stop                 # m to where the car must be at rest
Lead[] leads                 # those of perception/leads that stop allows for
Gearbox gearbox
bool evading                 # the path swerves, and may take more than comfortable steering
float64[] x                  # m in base_link, the path at those distances
float64[] y
float64[] z
float64[] headings           # rad in base_link, the way that the car is to go there
float64[] lane_offset        # m that the path has moved left across the lanes, which others keep to
uint8[] junction             # 1 where the path is in another lane's way
uint32[] judged              # the objects whose right of way the navigator has settled, by their lanes
float64[] judged_from        # m to where the lanes of each first meet the path
bool manoeuvring             # a slow move that was planned round what stands there, and passes closely
float64 lane_width           # m, where the car is; 0 if it is not known
