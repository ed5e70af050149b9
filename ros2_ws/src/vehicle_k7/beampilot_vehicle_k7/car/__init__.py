"""The KIA K7's CAN buses: what they say, and what we may say on them."""
