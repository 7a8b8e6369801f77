"""Each module repeats one group of the figures in docs/benchmarks.md."""
