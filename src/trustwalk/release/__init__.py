"""Publishing a graph without its real links, and auditing what that hides and costs."""
