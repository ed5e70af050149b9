"""What the weather does to grip and to sight, unless a scenario says."""

DRY, WET = 1.0, 0.7  # friction
FOG, FOGGY = 170.0, 1000.0  # m of visibility: in the usual fog, and in the thinnest
