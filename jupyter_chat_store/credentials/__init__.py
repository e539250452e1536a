"""Finds API keys and passwords in what providers and personas hand over, and masks them.

The rules for what counts as a credential belong here. `redaction.py` has the functions to call and
the forms of known keys, and `placeholders.py` has the exceptions, such as `<your-key>`. The
patterns that an admin configures are another feature, in `store/masking/`.
"""
