"""The frozen graph, its labels and components, and generated graphs."""
