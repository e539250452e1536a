"""Keeps the conversation of each open chat in step with that chat and its file."""
