"""Stand-ins for the MaixCAM2's two libraries. Each has only what we call, so any other call fails."""
