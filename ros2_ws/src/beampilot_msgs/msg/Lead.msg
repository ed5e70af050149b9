# An object that is in our path, or soon will be.

uint8 IN_PATH=0              # values of role
uint8 CUTTING_IN=1
uint8 CROSSING=2             # gap is then to where it would meet us, and speed is 0
uint8 ONCOMING=3

float64 gap                  # m along the path, from our front bumper; negative if it is beside us
float64 x                    # m, its rear in base_link
float64 y
float64 speed                # m/s over the ground, along our path
float64 accel                # m/s^2
bool camera                  # which sensors see it
bool radar
uint32 id                    # the tracker's
uint8 role
float64 time_to_conflict     # s until it would touch us, unless it is in our path already
