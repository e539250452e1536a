"""Measures the store against its peers and its targets. Run `python -m benchmarks --help`."""
