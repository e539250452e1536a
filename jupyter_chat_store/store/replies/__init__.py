"""Replies across all conversations, as one list that can be filtered.

The `replies` table has a small row for each reply, with the values to filter by. `cataloguing.py`
keeps it in step with the messages, outside the write path. `finding.py` searches it, and `pages.py`
makes a page from what was found. `prompts.py` finds the prompt that a reply answers.
"""
