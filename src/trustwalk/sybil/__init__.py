"""SybilLimit: one verifier judges accounts by where random routes end."""
