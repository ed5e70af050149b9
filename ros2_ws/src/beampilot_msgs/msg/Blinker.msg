# The position of the indicator switch.

int8 RIGHT=-1
int8 NONE=0
int8 LEFT=1

int8 side
