"""What every beampilot package shares: daemons, topics, settings, hosts, bags and geometry."""
