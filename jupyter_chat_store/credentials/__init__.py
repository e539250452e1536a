"""Finds credentials in what providers and personas hand over, and masks them."""
