"""From lanes and leads to commands: planners, controller and supervisor."""
