"""A virtual steering wheel, for when the game does not take the inputs that the mod gives."""
