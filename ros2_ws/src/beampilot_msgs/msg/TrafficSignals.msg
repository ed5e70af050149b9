# The lights and signs within 200 m of the car.

std_msgs/Header header
TrafficSignal[] signals
