# Asks the router for the way to one stop, in the map frame.

uint32 id                    # a newer request makes the answers to older ones void
geometry_msgs/Point start    # base_link
float64 heading              # rad
float64 run_up               # m that the car needs to slow down, before any turning or the goal
geometry_msgs/Point goal
geometry_msgs/Point[] follow # if not empty, only the roads along this line may be used
