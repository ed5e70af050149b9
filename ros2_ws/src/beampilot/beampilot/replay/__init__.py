"""Run the driving model on recorded pictures."""
