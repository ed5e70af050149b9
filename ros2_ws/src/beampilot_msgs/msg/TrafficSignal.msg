# A light or a sign. It governs whoever drives the edge from from_node to to_node.

uint8 GO=0
uint8 YELLOW=1
uint8 RED=2
uint8 STOP_SIGN=3
uint8 GIVE_WAY=4

uint32 from_node
uint32 to_node
float64 x                    # m in the map: the stop line
float64 y
float64 z
uint8 action
