# The nodes' parameters. The camera calibrates itself; these three only say where it starts.
camera:
  ros__parameters:
    height:     # m from the road to the lens
    pitch_deg:  # positive looking down
    yaw_deg:    # positive looking left
