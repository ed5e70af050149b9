"""Stand-ins for the MaixCAM2's two libraries. Any call that they lack fails."""
