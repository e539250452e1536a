"""Puts real servers through faults. Run `python -m faults --help` from the project's folder."""
