"""What the stack sees and plans, in the standard types that RViz draws."""
