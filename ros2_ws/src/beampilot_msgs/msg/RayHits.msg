# The answer to a RayRequest. A request may also go unanswered.

std_msgs/Header header
uint32 id
float32[] distances          # m; the ray's range where it met nothing
