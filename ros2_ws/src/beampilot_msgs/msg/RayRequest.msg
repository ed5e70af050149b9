# Up to 512 rays to cast in the map frame. They meet the ground and what is built, never a vehicle.

std_msgs/Header header
uint32 id
float64[] origins            # m: x, y, z of each
float32[] directions         # unit vectors, three numbers each
float32[] ranges             # m
