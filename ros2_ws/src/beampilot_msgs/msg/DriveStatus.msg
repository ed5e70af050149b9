# Who drives, and why. Only the supervisor publishes this.

uint8 OFF=0
uint8 ENGAGED=1
uint8 STOPPING=2             # the stack has lost what it needs, and is stopping in its lane

std_msgs/Header header
uint8 state
float64 set_speed            # m/s
Alert[] alerts               # the most urgent first
Alert[] gates                # everything that would refuse engagement now
bool resuming                # OFF only because the game was paused; the backend keeps its inputs
bool parking                 # the driver has cancelled a trip, which the navigator is to end
string cause                 # what ended the last drive
uint32 trip                  # the Guidance.trip that all this is about
