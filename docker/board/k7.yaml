# The nodes' parameters. Engagement is refused until the camera's three are measured and filled in.
camera:
  ros__parameters:
    height:     # m from the road to the lens
    pitch_deg:  # positive looking down
    yaw_deg:    # positive looking left
