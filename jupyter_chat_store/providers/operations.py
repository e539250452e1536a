"""Tells what kind of work a stored model call did."""

from ..records import Generation
from .payload import Payload
from .shapes import embeddings, shape_of


def is_embedding(call: Generation) -> bool:
    """Whether the call returned embeddings. A call that failed has no response to tell by."""
    return shape_of(Payload(call.raw)) is embeddings
