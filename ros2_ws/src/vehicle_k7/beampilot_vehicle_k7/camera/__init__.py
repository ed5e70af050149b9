"""The camera on the windscreen: the board's own, or any V4L2 one."""
