# The window that shows the HUD.

uint32 width                 # px
uint32 height
bool driving_keys            # its keys work the simulated car
bool help                    # the list of keys is open
