# What the driving model reads from one picture, in camera_level and stamped with capture time.
# The arrays after leads are empty if the model lacks their head, as beampilot's own does.

uint8 FAR_LEFT=0             # indices into lane_lines
uint8 LEFT=1
uint8 RIGHT=2
uint8 FAR_RIGHT=3

std_msgs/Header header
Curve[] lane_lines           # always four
Curve[] road_edges           # left, right
Curve path                   # where the model would drive; if it plans a speed, for the next 10 s
ModelLead[] leads            # the lead now, in 2 s and in 4 s
float32[] times              # s after the stamp, at which it would be at each point of path
float32[] speed              # m/s forward at those times
float32[] accel              # m/s^2
float32[] motion             # the camera's: m/s along x, y and z, then rad/s about them
float32[] motion_std
float32[] wide_angles        # rad: the roll, pitch and yaw of the wide view's camera
float32[] desire_state       # the chance of: none, then turning, changing lane and keeping, each left and right
float32[] desire_forecast    # the same eight, for each of four times ahead
float32[] gas_press          # the chance that a driver would, in 2, 4, 6, 8 and 10 s
float32[] firm_braking       # the same, of braking at over 3 m/s^2
float32[] hard_braking       # the same, at over 5 m/s^2
float64 curvature            # 1/m that it would steer; 0 if it plans no speed
float64 scale                # by which its lengths were multiplied, to fit the camera's known height
bool timed                   # its pictures were rightly spaced; if not, speeds and rates are off
bool changing_lane           # it was asked to, so path leaves the lane
bool brake_warning           # it has expected hard braking for several frames
bool oncoming_left           # the next lane on that side is for oncoming traffic; false if it cannot tell
bool oncoming_right
bool honest_afar             # its uncertainty allows for far bends, dips and crests
float64 sight                # m within which light and air let a car ahead show; 0 if not known
float64 lead_range           # m within which the model finds a car in clear air; 0 if not known
Detection[] objects          # every road user in sight, if the model tells; z is above its own road
