# A press of one of the driver's buttons or keys.

uint8 ENGAGE=0
uint8 CANCEL=1
uint8 SET_SPEED=2

uint8 action
float64 speed                # m/s, for SET_SPEED
