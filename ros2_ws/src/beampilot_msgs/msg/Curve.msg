# A line in space, as points that run away from the car.

float32[] x                  # m forward
float32[] y                  # m left
float32[] z                  # m up
float32[] std                # m, the sideways uncertainty of each point
float64 probability          # that the line exists; 1 where the source does not say
