"""One module for each `beampilot` command."""
