"""The OpenAPI document, made from the records and from each verb's `Operation`.

Its descriptions are the code's own: the docstrings of verbs and records, and the docstring under
each field. After changing any of these, run `npm run types` in `frontend/`.
"""

from .document import document
from .handler import OpenApiHandler

__all__ = ["OpenApiHandler", "document"]
