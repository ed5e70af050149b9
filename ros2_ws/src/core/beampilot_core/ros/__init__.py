"""The ROS 2 host. This is the only package of the core that imports rclpy."""
