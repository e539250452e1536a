"""The model APIs whose requests can be recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from ...records import JsonObject, Source
from .. import anthropic_messages, gemini_contents
from ..openai_messages import ParsedMessage
from ..payload import Payload
from . import prompts


@dataclass(frozen=True)
class Api:
    path: str
    """A pattern for the end of the path. A group named `model` gives the model's name."""
    keys: tuple[str, ...]
    """The keys, or dotted paths, that a request's body must have."""
    read_prompt: Callable[[Payload], list[ParsedMessage]]
    provider: str
    """Who is taken to have answered, unless the host is a known seller's."""

    @property
    def source(self) -> Source:
        """The `source` of this API's generations. Release 0.1.0 can't read any further ones."""
        sources: tuple[Source, ...] = ("openai", "anthropic")
        return next((source for source in sources if source == self.provider), "other")


@dataclass(frozen=True)
class Request:
    """One request to a model."""

    api: Api
    body: JsonObject
    model: str | None

    @property
    def is_embedding(self) -> bool:
        return self.api.read_prompt is prompts.embedded_texts

    @cached_property
    def prompt(self) -> list[ParsedMessage]:
        return self.api.read_prompt(Payload(self.body))


_AZURE = r"/openai/deployments/(?P<model>[^/]+)"
_BEDROCK = r"/model/(?P<model>.+)"
_GOOGLE = r"/(?:models|tunedModels|endpoints)/(?P<model>[^/:]+)"
_CLAUDE_ELSEWHERE = ("anthropic_version", "messages")
_EMBEDDINGS = Api("/embeddings", ("model", "input"), prompts.embedded_texts, "openai")

# The first API that matches is used.
APIS = (
    Api(f"{_AZURE}/chat/completions", ("messages",), prompts.openai_chat, "azure"),
    Api(f"{_AZURE}/embeddings", ("input",), prompts.embedded_texts, "azure"),
    Api("/chat/completions", ("messages",), prompts.openai_chat, "openai"),
    Api("/completions", ("model", "prompt"), prompts.bare_prompt, "openai"),
    Api("/responses", ("model", "input"), prompts.openai_responses, "openai"),
    # With any of these, a request needs no input.
    Api("/responses", ("prompt.id",), prompts.openai_responses, "openai"),
    *(
        Api("/responses", ("model", key), prompts.openai_responses, "openai")
        for key in ("previous_response_id", "conversation", "instructions")
    ),
    _EMBEDDINGS,
    Api("/v1/messages", ("model", "messages"), anthropic_messages.read_request, "anthropic"),
    Api(
        f"{_GOOGLE}:(?:streamR|r)awPredict",
        _CLAUDE_ELSEWHERE,
        anthropic_messages.read_request,
        "vertex_ai",
    ),
    Api(
        f"{_BEDROCK}/invoke(?:-with-response-stream)?",
        _CLAUDE_ELSEWHERE,
        anthropic_messages.read_request,
        "bedrock",
    ),
    Api(f"{_BEDROCK}/converse(?:-stream)?", ("messages",), prompts.bedrock_converse, "bedrock"),
    Api(
        f"{_GOOGLE}:(?:streamG|g)enerateContent",
        ("contents",),
        gemini_contents.read_request,
        "gemini",
    ),
    Api(f"{_GOOGLE}:embedContent", ("content",), prompts.embedded_texts, "gemini"),
    Api(f"{_GOOGLE}:batchEmbedContents", ("requests",), prompts.embedded_texts, "gemini"),
    Api("/api/chat", ("model", "messages"), prompts.openai_chat, "ollama"),
    Api("/api/generate", ("model", "prompt"), prompts.bare_prompt, "ollama"),
    Api("/api/embed", ("model", "input"), prompts.embedded_texts, "ollama"),
    Api("/api/embeddings", ("model", "prompt"), prompts.embedded_texts, "ollama"),
)
_PATTERNS = [(api, re.compile(f"{api.path}/?$")) for api in APIS]


def recognise(path: str, read_body: Callable[[], object]) -> Request | None:
    """The request to a model that was posted to `path`, or None if it is anything else.

    `read_body` gives the body's JSON value. It is called only if the path is a model API's.
    """
    path = unquote(path)
    matches = [(api, found) for api, pattern in _PATTERNS if (found := pattern.search(path))]
    body = read_body() if matches else None
    if not isinstance(body, dict):
        return None
    for api, found in matches:
        if all(map(Payload(body).get, api.keys)):
            return Request(api, body, found.groupdict().get("model") or Payload(body).text("model"))
    return None


def embeddings_request(texts: object) -> Request:
    """A request for the embeddings of these texts, for a call that a library reports."""
    return Request(_EMBEDDINGS, {"input": texts}, None)
