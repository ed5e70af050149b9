# What the car's own sensors report. The driver's inputs are kept apart from the stack's.

std_msgs/Header header
float64 speed                # m/s, from the wheels; negative when rolling backward
float64 steering_angle       # rad at the steering wheel, left positive
float64 steering_torque      # share of the stack's full torque that the rack applies
bool driver_braking
bool driver_steering
Blinker blinker
bool failsafe                # commands have stopped, and the backend is stopping the car itself
bool driver_accelerating
bool steering_paused         # the backend is sending no steering for now, and will resume by itself
bool paused                  # the game's time stands still, and the other fields are as they last were
Gearbox gearbox
Blinker nudge                # the side to which the driver is lightly pushing the wheel
bool kick_down               # the driver has the accelerator on the floor
bool slipping                # ABS, traction control or stability control is at work
