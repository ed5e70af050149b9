"""The web console: a daemon, the server that it starts, and the page that this serves."""
