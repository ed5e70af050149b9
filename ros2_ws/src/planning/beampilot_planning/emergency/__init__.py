"""Forward collision warning (FCW) and automatic emergency braking (AEB), from kinematics alone."""
