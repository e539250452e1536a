"""Finds each model call's tokens in a Codex rollout, which reports most of them several times."""

from dataclasses import dataclass

from msgspec.structs import replace

from ...providers.payload import Payload
from ...records import Generation, JsonObject
from ..transcript import with_numbers

# Each of a generation's counts, and Codex's key for it. Its input includes the cached tokens, and
# its output the reasoning, as ours do.
_KEYS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cached_input_tokens": "cached_input_tokens",
    "cache_write_tokens": "cache_write_input_tokens",
    "reasoning_tokens": "reasoning_output_tokens",
}


@dataclass
class Count:
    """The tokens of one model call."""

    key: object
    """Tells the call from the session's others, and is the same in a fork's replay of it."""
    usage: JsonObject

    def fill(self, generation: Generation) -> Generation:
        counts = {name: Payload(self.usage).count(key) for name, key in _KEYS.items()}
        return replace(generation, raw={"last_token_usage": self.usage}, **counts)


class Meter:
    """Reads a session's `token_count` events and, in newer releases, its `token_usage_record`s."""

    def __init__(self) -> None:
        self._total = Payload({})
        self._seen: set[object] = set()
        self._previous: tuple[bool, object] | None = None
        """Whether the last count came with a total, and its tokens."""

    def read(self, payload: Payload) -> Count | None:
        """The call that a report is about, or None if it reports no new call."""
        total = Payload(
            with_numbers(payload.object("info.total_token_usage", "thread_token_usage"))
        )
        usage = with_numbers(payload.object("info.last_token_usage", "usage")) or self._growth(
            total
        )
        tokens = _sizes(Payload(usage))
        has_total = None not in _sizes(total)
        key = _sizes(total) if has_total else payload.text("response_id") or tokens
        # Of two reports of one call, only one may have the session's total.
        is_repeat = key in self._seen or self._previous == (not has_total, tokens)
        self._seen.add(key)
        self._total = total if has_total else self._total
        if is_repeat or not any(tokens):
            return None
        self._previous = has_total, tokens
        return Count(key, usage)

    def _growth(self, total: Payload) -> JsonObject:
        """How far the session's total has grown since the last report."""
        now = {key: count for key in _KEYS.values() if (count := total.count(key)) is not None}
        return {key: count - (self._total.count(key) or 0) for key, count in now.items()}


def _sizes(usage: Payload) -> tuple[int | None, int | None]:
    return usage.count("input_tokens"), usage.count("output_tokens")
