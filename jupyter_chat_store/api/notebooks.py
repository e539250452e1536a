"""The route by which a kernel finds its notebook's conversation."""

from .base import ApiHandler


class NotebookHandler(ApiHandler):
    pass
