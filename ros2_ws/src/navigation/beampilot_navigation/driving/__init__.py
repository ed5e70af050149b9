"""Following a route among traffic: each rule says where the car must stop, or whom to follow."""
