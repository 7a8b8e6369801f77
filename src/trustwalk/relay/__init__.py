"""Choosing anonymous relays by random walks, and auditing the anonymity that they give."""
