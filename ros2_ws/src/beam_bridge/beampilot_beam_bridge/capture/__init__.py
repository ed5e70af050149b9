"""The camera of a car in the game: its window, captured from the desktop."""
