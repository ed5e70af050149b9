# The gear selector and the parking brake.

uint8 DRIVE=0                # any forward gear
uint8 REVERSE=1
uint8 PARK=2
uint8 NEUTRAL=3              # which is how a car without P is parked

uint8 gear
bool parking_brake
