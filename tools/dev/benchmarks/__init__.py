"""The benchmarks behind tools/dev/bench."""
