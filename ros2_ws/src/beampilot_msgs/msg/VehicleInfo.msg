# What a backend knows about its car before driving it. The learners correct these values.
# base_link is on the road, under the middle of the car's box.

uint8 STEER_ANGLE=0
uint8 STEER_TORQUE=1

string name
string rack                  # tells apart the steering racks that one model of car can have
uint8 steering               # which ControlCommand field the car follows
float64 length               # m
float64 width                # m
float64 wheelbase            # m
float64 rear_axle            # m behind base_link
float64 steer_ratio          # steering wheel angle over road wheel angle
float64 max_steering_angle   # rad at the steering wheel, each way
float64 understeer           # extra road wheel angle in a bend, rad per m/s^2
float64 rear_slip            # rear tyre slip angle in a bend, rad per m/s^2
float64 steer_lag            # s from a steering command to the yaw rate
float64 torque_gain          # lateral m/s^2 at full torque and 15 m/s; 0 if steered by angle
float64 torque_friction      # share of full torque that friction in the rack takes
float64 throttle_gain        # m/s^2 at full throttle
float64 brake_gain           # m/s^2 at full brake; 0 if the stack has no pedals
float64 pedal_lag            # s from a pedal command to the acceleration
float64 height               # m
bool shared_control          # the driver may steer and brake along with the stack, and is the stronger
float64 steering_rate        # rad/s at which the road wheels can be turned; 0 if not known
bool needs_nudge             # a real car: its driver confirms each lane change with CarState.nudge
bool brakes_for_driver       # the backend obeys ControlCommand.emergency_brake while a person drives
