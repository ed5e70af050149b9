"""A drive's report: one HTML page made from its bag."""
