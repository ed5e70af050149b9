# A vehicle in our path.

float64 gap                  # m along the path, from our front bumper
float64 x                    # m, its rear in base_link
float64 y
float64 speed                # m/s over the ground
float64 accel                # m/s^2
bool camera                  # which sensors see it
bool radar
