# A press of one of the driver's buttons or keys.

uint8 ENGAGE=0
uint8 CANCEL=1               # on a trip, the car parks first
uint8 SET_SPEED=2
uint8 TRIP=3                 # drive to vehicle/destination
uint8 RELEASE=4              # let go at once, even on a trip: the player has left or reset the car

uint8 action
float64 speed                # m/s, for SET_SPEED
string reason                # for RELEASE
