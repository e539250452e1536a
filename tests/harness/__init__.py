"""The scripted model and the local servers that tests, fault scripts and benchmarks share."""
