# One scan of a sensor that sees whole things, in base_link.

std_msgs/Header header
Detection[] detections
