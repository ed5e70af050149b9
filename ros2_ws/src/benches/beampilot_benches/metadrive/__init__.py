"""The simulator with MetaDrive's pictures and physics. `guest` runs in MetaDrive's own Python."""
