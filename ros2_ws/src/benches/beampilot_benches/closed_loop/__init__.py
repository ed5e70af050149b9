"""Drive a recorded road again, with a vehicle model in place of the car."""
