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
Lead[] leads
Gearbox gearbox
bool evading                 # the path swerves, and may take more than comfortable steering
