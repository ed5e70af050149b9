# One radar scan, in base_link.

std_msgs/Header header
RadarTrack[] tracks
