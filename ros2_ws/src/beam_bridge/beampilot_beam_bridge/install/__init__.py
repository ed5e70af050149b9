"""Put the Lua mod into the game, and take it out again."""
