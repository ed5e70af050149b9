"""The picture of what the stack sees and does."""
