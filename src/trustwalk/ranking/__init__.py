"""Scores and verdicts for accounts, and the attacks that put them to the test."""
