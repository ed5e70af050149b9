# One radar scan, in base_link.

std_msgs/Header header
RadarTrack[] tracks
float64 range                # m that it covers; 0 if it does not say
