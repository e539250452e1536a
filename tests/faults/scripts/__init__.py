"""Puts real servers through faults. See `python -m tests.faults.scripts --help`."""
