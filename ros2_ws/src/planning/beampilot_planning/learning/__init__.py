"""Online learners for the car: steering, lag, pedals, and the node that keeps their values."""
