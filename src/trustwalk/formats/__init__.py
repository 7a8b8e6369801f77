"""Reading graphs and lists, and writing tables."""
