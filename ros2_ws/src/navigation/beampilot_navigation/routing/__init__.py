"""From a road graph and two points to a smooth path in the right lanes."""
