"""Catching fake accounts: ranking, SybilLimit, and attacks to test them with."""
