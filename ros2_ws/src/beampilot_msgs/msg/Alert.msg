# Something the driver must be told.

uint8 INFO=0
uint8 WARNING=1
uint8 CRITICAL=2

string name                  # a stable identifier, such as model_stale
uint8 level
string text                  # what is wrong, with the measured value
string remedy
