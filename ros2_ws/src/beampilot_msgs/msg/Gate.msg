# A reason not to drive. A closed gate refuses engagement, and ends a drive after its grace.

string name                  # a stable identifier, such as door_open
string text                  # what is wrong, with the measured value
string remedy
float64 grace                # s for which an engaged car drives on regardless
bool refuses_only            # it never ends a drive
bool camera                  # it is about the driving camera, which a trip does not need
