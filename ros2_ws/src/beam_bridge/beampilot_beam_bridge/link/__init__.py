"""The UDP link to the mod in the game. docs/beamng-protocol.md describes what travels on it."""
