"""Routes, and the trips that drive them."""
