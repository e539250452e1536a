"""Hears model calls as they are made, by listening to the libraries that make them."""
