"""Slow moves off the route: getting past an obstruction, and reaching an exact point."""
