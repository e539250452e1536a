"""Reads what model providers say about a call: its text, tool calls, tokens and cost."""
