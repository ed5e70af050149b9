# The rear axle's way to one stop, in the map frame. A station is metres from the first point.
# The path begins behind the car and goes on past the goal, so that traffic there can be placed.

uint32 id                    # of the request
string problem               # why there is no route; empty if there is one
float64 start                # the car's station
float64 end                  # the station to stop at
bool leaves_road             # the goal is not in a lane, and the car must go on from the end
bool overshoots              # it ends past a goal across the road: turn round there, and ask again

# One entry a metre.
float64[] x
float64[] y
float64[] z
float64[] speed_limit        # m/s
float64[] lane_width         # m
float64[] drift              # m that lane changes have moved the path to the left so far
int8[] lanes_left            # further lanes our way, on that side
int8[] lanes_right
int8[] blinker               # as Blinker.side

uint32[] from_node           # the edges, in order
uint32[] to_node
float64[] edge_stations      # where each begins
float64[] junctions          # the stations at which roads meet or part
int8[] turns                 # at each of them: 1 left, -1 right, 0 neither
