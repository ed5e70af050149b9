# The rear of a vehicle ahead, as the driving model sees it in one picture.

float64 probability
float64 x                    # m
float64 y                    # m
float64 speed                # m/s over the ground
float64 x_std
float64 y_std
float64 speed_std            # vast when the model cannot tell speeds
