"""Simulating every user of a graph through the common-friend protocols."""
