"""Whole conversations on their way into or out of the store."""
