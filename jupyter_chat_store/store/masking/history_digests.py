"""Removes the hash of a chat's history that LangChain keeps beside Claude's signed thinking.

langchain-litellm notes a hash of all that was sent before each thinking block, and sends the block
back only after that same history. The hash is made of unmasked text, so a masked number could be
guessed from it. It is of no use once anything is masked, since the history can't be the same again.
"""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...providers.payload import Payload
from ...records import Step

_KEY = "prefix"


def are_in(steps: Sequence[Step]) -> bool:
    blocks = (Payload(s.original).items("additional_kwargs.thinking_blocks") for s in steps)
    return any(_KEY in block for each in blocks for block in each)


def removed(steps: Sequence[Step]) -> list[Step]:
    return [replace(step, original=_without_digests(step.original)) for step in steps]


def _without_digests(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_digests(item) for item in value]
    if not isinstance(value, dict):
        return value
    is_thinking = value.get("type") in ("thinking", "redacted_thinking")
    return {k: _without_digests(v) for k, v in value.items() if not (is_thinking and k == _KEY)}
