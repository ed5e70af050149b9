"""From pixels and boxes to lanes and leads: the driving model, radar, blind spots, lead fusion."""
