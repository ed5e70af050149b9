# The learners' present estimates. They start from VehicleInfo, which explains the fields.

std_msgs/Header header
float64 steer_ratio
float64 understeer
float64 angle_offset         # rad at the steering wheel when going straight
float64 steer_lag
float64 torque_gain
float64 torque_friction
float64 throttle_gain
float64 brake_gain
float64 resistance           # m/s^2 lost to air, tyres and engine when coasting
