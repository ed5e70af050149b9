# The roads in the map frame, as BeamNG.drive describes them: straight edges between numbered nodes.
# Every array has one entry an edge, or three for a position. Each edge is stored once. Edges are
# joined where they share a node, but each has its own ends, which need not meet exactly.

std_msgs/Header header
bool keep_left
uint32[] in_node
uint32[] out_node
float64[] in_position        # m: x, y, z of the middle of the road
float64[] out_position
float32[] in_radius          # m, half the road's width
float32[] out_radius
string[] lanes               # a character a lane, left to right facing the out node: + that way, - against
float32[] speed_limit        # m/s
float32[] drivability        # 0 to 1; a route avoids poor and private roads if it can
