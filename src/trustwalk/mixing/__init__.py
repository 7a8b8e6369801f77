"""Local mixing times: how many hops a walk from each node needs."""
