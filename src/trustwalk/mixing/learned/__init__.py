"""Lengths predicted from a node's own neighbourhood."""
