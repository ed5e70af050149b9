# The planner's limits. They travel with the plan, so that each is one setting for every node.

float64 lateral_accel        # m/s^2
float64 lateral_jerk         # m/s^3
float64 accel                # m/s^2
float64 decel                # m/s^2, outside emergencies
float64 emergency_decel      # m/s^2
string profile               # the name of the driving profile
