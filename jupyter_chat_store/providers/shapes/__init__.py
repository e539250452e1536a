"""A module for each shape of response, recognised by its keys rather than by who posted it."""

from typing import Protocol

from ..payload import Payload
from ..summary import Content, Reasoning, Summary
from . import acp, anthropic, bedrock, gemini, ollama, openai_chat, openai_responses


class Shape(Protocol):
    @property
    def CONTENT_KEYS(self) -> frozenset[str]:
        """Top-level keys that hold the reply or repeat the request."""

    def matches(self, response: Payload) -> bool: ...

    def summarize(self, response: Payload) -> Summary: ...

    def content(self, response: Payload) -> Content: ...

    def reasoning(self, response: Payload) -> Reasoning: ...


SHAPES: list[Shape] = [openai_responses, openai_chat, anthropic, bedrock, gemini, ollama, acp]


def shape_of(response: Payload) -> Shape | None:
    return next((shape for shape in SHAPES if shape.matches(response)), None)
