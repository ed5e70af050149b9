"""BeamNG.drive: capture, the UDP bridge and the mod installer."""
