# The CAN frames of one tick, for the record. Every array has one entry a frame, or eight for data.

std_msgs/Header header
bool transmitted             # for our own frames: whether they went out, or were only computed
uint8[] bus
uint32[] address
uint8[] length
uint8[] data
