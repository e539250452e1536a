"""Masks the admin's `redact_patterns` in text on its way into the store."""
