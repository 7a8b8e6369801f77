"""The frozen graph, its labels and components, and generated graphs."""

from trustwalk.graph.core import Graph

__all__ = ["Graph"]
