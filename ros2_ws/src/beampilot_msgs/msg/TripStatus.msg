# What the navigator is doing, and why.

uint8 OFF=0
uint8 PLANNING=1
uint8 DRIVING=2
uint8 WAITING_FOR_SIGNAL=3
uint8 WAITING_FOR_TRAFFIC=4
uint8 RECOVERING=5
uint8 APPROACHING=6
uint8 STOPPING=7
uint8 PAUSED=8

uint8 NONE=0                 # values of outcome
uint8 ARRIVED=1
uint8 CANCELLED=2
uint8 FAILED=3
uint8 TAKEN_OVER=4

std_msgs/Header header
uint32 trip                  # counts the trips; 0 before the first
uint8 state
uint8 outcome                # of this trip; settled by the time that the state is OFF
string reason
geometry_msgs/Point goal     # in the map frame: the next stop
uint32 stops_left            # that one included
float64 remaining            # m of route to it
float64 speed_limit          # m/s here
int8 next_turn               # 1 left, -1 right, 0 none ahead
float64 turn_distance        # m
