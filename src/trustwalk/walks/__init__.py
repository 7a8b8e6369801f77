"""Length policies, and the walks that follow them."""
