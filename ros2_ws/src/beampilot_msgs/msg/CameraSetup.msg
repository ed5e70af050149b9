# What a camera node is told of its camera, before any driving. The calibration starts from it.

string camera                # the name under which its calibration is saved; none is if it is empty
CameraMount mount            # a guess where it was not given
bool trusted                 # the mount counts as calibrated, and driving only refines it
bool exact_height            # the height is not learned
bool limited                 # it must point within openpilot's limits
