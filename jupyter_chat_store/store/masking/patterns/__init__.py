"""Searches text with an admin's regular expressions, in bounded time and without the GIL.

Python's `re` can't be interrupted, and holds the GIL while it searches, so a slow search on any
thread would freeze the server. Other engines read some patterns differently. So `re` does the
searching, but in a child process that ends itself when its time is up.
"""

from .finder import Finder, Span

__all__ = ["Finder", "Span"]
