"""A module for each *shape*: the layout of one provider's responses.

A shape is recognised by its keys, whoever posted it. So a provider that answers in OpenAI's layout
needs no module of its own.

To add a provider:

1. Write a module here with the five names that `Shape` describes. `ollama.py` is a short
   example.
2. Add the module to `SHAPES` below. The first shape that matches a response is used.
3. If the provider has new words for why a reply ended, add them to `_FINISH_REASONS` in
   `../summary.py`. If LiteLLM puts its name before its models' names, add that to `_PREFIXES`
   in `../litellm.py`. If LangChain or LiteLLM has a second name for it, map that in `_PROVIDERS`
   in `../langchain.py` or `_ROUTES` in `../litellm.py`, or its usage is split over two rows.
4. Add a sample response to `SAMPLES` in `tests/providers/test_shapes.py`, and name the provider in
   `docs/providers.md`.
"""

from typing import Protocol

from ..payload import Payload
from ..summary import Content, Reasoning, Summary
from . import acp, anthropic, bedrock, embeddings, gemini, ollama, openai_chat, openai_responses


class Shape(Protocol):
    """What each module in this package defines. No function may raise on a malformed response."""

    @property
    def CONTENT_KEYS(self) -> frozenset[str]:
        """The top-level keys that hold the reply or repeat the request.

        They are left out of a message's `generation_info`, which is written to `.chat` files.
        """

    def matches(self, response: Payload) -> bool:
        """Whether the response has this shape."""

    def summarize(self, response: Payload) -> Summary:
        """The response's model, ids, finish reason and token counts."""

    def content(self, response: Payload) -> Content:
        """The reply's text, and the tools that it calls."""

    def reasoning(self, response: Payload) -> Reasoning:
        """The model's thinking as text, and any signed blocks that must be sent back to it."""


SHAPES: list[Shape] = [
    openai_responses,
    openai_chat,
    anthropic,
    bedrock,
    gemini,
    embeddings,
    ollama,
    acp,
]


def shape_of(response: Payload) -> Shape | None:
    """The module that can read this response, or None if its shape is unknown."""
    return next((shape for shape in SHAPES if shape.matches(response)), None)
