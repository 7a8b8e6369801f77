"""A walk as a Markov chain, and blocks of distributions that follow it."""
