# What a person at the window does in the simulated car. No real car's backend reads this.

uint8 NONE=0                 # values of button
uint8 ENGAGE=1
uint8 CANCEL=2
uint8 SET_SPEED=3
uint8 TRIP=4
uint8 SIGNAL_LEFT=5          # these two also switch their own side off
uint8 SIGNAL_RIGHT=6
uint8 SHIFT=7                # between drive and reverse, at rest

uint8 button                 # pressed just now
float64 speed                # m/s, for SET_SPEED
int8 steer                   # these three are held, and lapse unless repeated: 1 left, -1 right
bool accelerate
bool brake
