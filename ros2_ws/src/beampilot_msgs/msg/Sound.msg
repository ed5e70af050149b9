# A sound to play now, in place of any that is still playing.

string name                  # a stable identifier, such as take_control
uint32 rate                  # samples a second, of one channel
int16[] samples
