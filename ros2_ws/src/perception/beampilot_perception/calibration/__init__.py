"""Learn how the camera is mounted from how the road flows through its pictures."""
