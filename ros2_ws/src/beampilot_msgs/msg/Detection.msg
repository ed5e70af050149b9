# One thing that a sensor sees, as an upright box.

uint32 id                    # stays the same while the sensor holds it
uint8 kind                   # one of TrackedObject's
float64 x                    # m, its middle
float64 y
float64 z                    # m, its underside
float64 yaw                  # rad
float64 length               # m
float64 width
float64 vx                   # m/s over the ground
float64 vy
float64 position_std         # m
float64 velocity_std         # m/s
