"""Masks the admin's `redact_patterns` in text on its way into the store.

To *mask* text is to replace it with `[redacted]`. `masker.py` knows which fields of a record hold
text, `masked_text.py` masks one string, and `patterns` runs the regular expressions. API keys and
passwords are masked elsewhere, in the `credentials` package.
"""
