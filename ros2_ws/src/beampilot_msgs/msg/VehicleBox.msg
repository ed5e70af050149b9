# A vehicle as an upright box. (x, y, z) is the middle of its underside.

uint32 id
float64 x                    # m
float64 y
float64 z
float64 roll                 # rad
float64 pitch
float64 yaw
float64 length               # m
float64 width
float64 height
float64 speed                # m/s over the ground, along its own heading
bool braking
