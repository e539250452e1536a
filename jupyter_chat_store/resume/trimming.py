"""Fits a history into a budget, keeping its newest part. System messages are always kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ..jsonsafe import as_text
from ..records import ToolCall
from ..store import Spill
from .utterances import Utterance, opens_on_a_tool_call

Exchange = Sequence[Utterance]

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_BYTES_AROUND_A_CALL = 70  # the JSON that wraps a tool call's id, name and arguments
_SHORTEST_CUT = 120  # characters, below which a shortened text would say nothing
_BLANK_CALL = ToolCall(id="", name="")


@dataclass(frozen=True, kw_only=True)
class _StandIn(Utterance):
    """Takes the place of an utterance that is not in memory. It has all that trimming looks at."""

    tokens: int
    load: Callable[[], Utterance]


def set_aside(spill: Spill, utterance: Utterance) -> Utterance:
    """Put the utterance in the spill, and return a stand-in that can be trimmed and `loaded`."""
    tokens = _tokens_of(utterance)
    size = None if utterance.original else tokens * _BYTES_PER_TOKEN
    calls = [_BLANK_CALL] * len(utterance.calls)
    return _StandIn(utterance.role, calls=calls, tokens=tokens, load=spill.keep(utterance, size))


def loaded(utterance: Utterance) -> Utterance:
    """The utterance itself, even if it was `set_aside`."""
    return utterance.load() if isinstance(utterance, _StandIn) else utterance


def estimate_tokens(said: Sequence[Utterance]) -> int:
    """A rough count that needs no tokenizer."""
    return sum(map(_tokens_of, said))


def within_budget(exchanges: Sequence[Exchange], max_tokens: int) -> list[Exchange]:
    """The exchanges, each in its place, with the oldest emptied until the rest fit.

    An exchange that is over the whole budget by itself is shortened, so that one large paste or
    tool result doesn't cost all that came before it.
    """
    fixed = [[u for u in exchange if u.role == "system"] for exchange in exchanges]
    sizes = [estimate_tokens(e) - estimate_tokens(f) for e, f in zip(exchanges, fixed, strict=True)]
    budget = room = max_tokens - sum(map(estimate_tokens, fixed))
    kept: list[Exchange] = list(fixed)
    older = sum(sizes)
    for n in reversed(range(len(exchanges))):
        exchange, size, older = exchanges[n], sizes[n], older - sizes[n]
        if size > budget:
            # Older exchanges may have up to half of the room that is left.
            exchange = _shortened(exchange, max(room // 2, room - older))
            size = estimate_tokens(exchange) - estimate_tokens(fixed[n])
        if size > room:
            break
        kept[n], room = exchange, room - size
    return kept


def newest(exchanges: Sequence[Exchange], last: int, max_tokens: int) -> list[Utterance]:
    """At most `last` messages and about `max_tokens` tokens from the end, cut at any utterance.

    A cut inside a run of tool calls keeps their prompt, since no request may open on a tool call.
    The first exchange that has a tool call must have a prompt: see `with_opening_prompt`.
    """
    fitted = within_budget(exchanges, max_tokens)
    # What `within_budget` emptied may still fit in part.
    pairs = zip(fitted, exchanges, strict=True)
    said = [u for fit, whole in pairs for u in (fit if _has_dialogue(fit) else whole)]
    dialogue = [n for n, utterance in enumerate(said) if utterance.role != "system"]
    tokens = max_tokens - estimate_tokens([u for u in said if u.role == "system"])

    def fitting(places: list[int], messages: int, tokens: int) -> list[int]:
        for count, place in enumerate(reversed(places)):
            messages -= 1 + len(said[place].calls)
            tokens -= _tokens_of(said[place])
            if messages < 0 or tokens < 0:
                return places[len(places) - count :]
        return places

    kept = fitting(dialogue, last, tokens)
    if opens_on_a_tool_call(said[n] for n in kept):
        prompt = max(n for n in dialogue if n < kept[0] and said[n].role == "user")
        rest = fitting(kept, last - 1, tokens - _tokens_of(said[prompt]))
        newer = next((n for n in kept if said[n].role == "user"), None)
        if newer is not None and (not rest or rest[0] >= newer):
            kept = kept[kept.index(newer) :]  # Nothing of the cut exchange fits beside its prompt.
        elif rest:
            kept = [prompt, *rest]
        else:
            # There is room for one message only. A reply can stand alone, but a tool call can't.
            kept = [n for n in kept[-1:] if not said[n].calls]
    chosen = set(kept)
    return [u for n, u in enumerate(said) if n in chosen or u.role == "system"]


def _has_dialogue(exchange: Exchange) -> bool:
    return any(utterance.role != "system" for utterance in exchange)


def _tokens_of(utterance: Utterance) -> int:
    if isinstance(utterance, _StandIn):
        return utterance.tokens
    texts = [utterance.text, utterance.reasoning or ""]
    for call in utterance.calls:
        texts += [call.id, call.name, as_text(call.arguments), as_text(call.result)]
    size = sum(len(text.encode(errors="replace")) for text in texts)
    size += _BYTES_AROUND_A_CALL * len(utterance.calls)
    return -(-size // _BYTES_PER_TOKEN) + _TOKENS_PER_MESSAGE * (1 + len(utterance.calls))


def _shortened(exchange: Exchange, max_tokens: int) -> Exchange:
    """Cut the middle out of the longest texts. If that isn't enough, drop the oldest tool calls."""
    max_tokens += estimate_tokens([u for u in exchange if u.role == "system"])
    length = max(max_tokens * _BYTES_PER_TOKEN, _SHORTEST_CUT)
    while True:
        said = [_cut_utterance(utterance, length) for utterance in exchange]
        excess = estimate_tokens(said) - max_tokens
        if excess <= 0 or length == _SHORTEST_CUT:
            break
        length = max(length * 4 // 5, _SHORTEST_CUT)
    kept = []
    for utterance in said:
        if excess > 0 and utterance.calls and utterance is not said[-1]:
            excess -= _tokens_of(utterance)
        else:
            kept.append(utterance)
    return kept


def _cut_utterance(utterance: Utterance, length: int) -> Utterance:
    if isinstance(utterance, _StandIn):

        def load() -> Utterance:
            return _cut_utterance(loaded(utterance), length)

        return replace(utterance, tokens=_tokens_of(load()), load=load)
    calls = [
        msgspec.structs.replace(
            call, arguments=_cut_arguments(call.arguments, length), result=_cut(call.result, length)
        )
        for call in utterance.calls
    ]
    text, reasoning = _cut(utterance.text, length), _cut(utterance.reasoning, length)
    is_whole = (text, reasoning, calls) == (utterance.text, utterance.reasoning, [*utterance.calls])
    if is_whole or utterance.role == "system":
        return utterance
    return replace(utterance, text=text, reasoning=reasoning, calls=calls, original=None, held=())


def _cut_arguments(arguments: Any, length: int) -> Any:
    """Arguments stay an object, with the same names."""
    if isinstance(arguments, dict):
        return {name: _cut(value, length) for name, value in arguments.items()}
    return _cut(arguments, length)


def _cut(value: Any, length: int) -> Any:
    """`value`, or its start and end as text if it is longer than `length` characters."""
    if len(text := as_text(value)) <= length:
        return value
    half = length // 2 - 20  # Leaves room for the notice.
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
