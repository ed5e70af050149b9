# A road user or an obstacle as an upright box. (x, y, z) is the middle of its underside.

uint8 CAR=0                  # values of kind; this one is also any vehicle of which no more is known
uint8 VAN=1
uint8 LORRY=2
uint8 BUS=3
uint8 MOTORBIKE=4
uint8 CYCLIST=5
uint8 PEDESTRIAN=6
uint8 CONE=7
uint8 BARRIER=8              # or anything else that is built, or has fallen there

uint32 id
float64 x                    # m
float64 y
float64 z
float64 roll                 # rad
float64 pitch
float64 yaw
float64 length               # m
float64 width
float64 height
float64 speed                # m/s over the ground, along its own heading
bool braking
uint8 kind
float64 clearance            # m between the road and the underside of a bridge or a sign
