"""A module for each file format: bytes to records, and back."""
