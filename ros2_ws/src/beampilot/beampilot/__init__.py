"""The graphs that join the packages, and the command line."""
