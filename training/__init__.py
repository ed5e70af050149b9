"""Makes the shipped driving model from rendered pictures alone. See docs/model.md."""
