"""Turns stored messages into utterances: the things that were said to and by a model, in order.

One stored reply can hold several model calls, with tool results between them. Its body is the
panel's text, in which the model's reasoning may run into its answer. So a reply is rebuilt from
its `steps` where it has them, and from its body only where it doesn't.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import msgspec

from ..credentials.redaction import MASK
from ..records import JsonObject, Message, Role, Step, ToolCall

NO_TEXT = "[No text]"
"""Stands in for a prompt that has no text or is gone, where providers require one."""


@dataclass(frozen=True)
class Utterance:
    """A prompt, or one model call's output together with the results of the tools that it called.

    Providers refuse a tool call without its result, so trimming never splits an utterance.
    """

    role: Role
    text: str = ""
    reasoning: str | None = None
    calls: Sequence[ToolCall] = ()
    files: Sequence[str] = ()
    """The names of the files that came with a prompt."""
    original: JsonObject | None = None
    """See `Step.original`."""
    held: Sequence[Any] = ()
    """The host's own objects, if this utterance was read from the host's memory."""


def utterances(messages: Sequence[Message], *, every_call: bool = False) -> list[Utterance]:
    """What a model should be told of `messages`.

    By default a model call counts only if it used a tool or its text was shown, since a persona
    may make calls for its own purposes. With `every_call`, each call that was answered counts and
    a failed one doesn't, which is how an agent's own memory works.
    """
    return list(each_utterance(messages, every_call=every_call))


def each_utterance(messages: Sequence[Message], *, every_call: bool = False) -> Iterator[Utterance]:
    """Like `utterances`, but holds only one message at a time, with its tools' results."""
    for place, result_places in _with_results(messages).items():
        yield from _utterances_of(
            messages[place], {id_: messages[n].body for id_, n in result_places.items()}, every_call
        )


def _utterances_of(message: Message, results: dict[str, str], every_call: bool) -> list[Utterance]:
    if message.role == "assistant":
        return _reply(message, results, every_call)
    if message.status == "error" or (message.role != "user" and not message.body.strip()):
        return []
    files = [attachment.name for attachment in message.attachments]
    files = files or [str(r["value"]) for r in message.references if r.get("value")]
    return [Utterance(message.role, message.body, files=files)]


def by_prompt(said: Sequence[Utterance]) -> list[list[Utterance]]:
    """Group utterances into exchanges: a prompt, and all that followed it up to the next one."""
    exchanges: list[list[Utterance]] = []
    for utterance in said:
        if utterance.role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(utterance)
    return exchanges


def never_returned(call: ToolCall) -> bool:
    """Whether a tool was run but gave no result, as after a crash.

    A call whose arguments are not a JSON object has no result either, but it was never run.
    """
    return call.result is None and isinstance(call.arguments, dict)


def opens_on_a_tool_call(said: Iterable[Utterance]) -> bool:
    """Whether a tool call comes before the first prompt, which Gemini and others refuse."""
    return any(u.calls for u in takewhile(lambda utterance: utterance.role != "user", said))


def with_opening_prompt(said: Sequence[Utterance]) -> list[Utterance]:
    """Add a stand-in prompt if a tool call would otherwise come before the first prompt."""
    if not opens_on_a_tool_call(said):
        return list(said)
    first = next(n for n, utterance in enumerate(said) if utterance.role != "system")
    return [*said[:first], Utterance("user", NO_TEXT), *said[first:]]


def _with_results(messages: Iterable[Message]) -> dict[int, dict[str, int]]:
    """For the place of each message that is no tool's, the places of its results by call id.

    A tool message is paired with the latest call of its id: some providers reuse ids.
    """
    paired: dict[int, dict[str, int]] = {}
    waiting: dict[str | None, dict[str, int]] = {}
    for place, message in enumerate(messages):
        if message.notice or message.deleted:
            continue
        if message.role != "tool":
            paired[place] = {}
            if message.role == "assistant":
                waiting.update((call.id, paired[place]) for call in message.tool_calls)
        elif message.tool_call_id in waiting and message.status != "error":
            waiting.pop(message.tool_call_id)[message.tool_call_id or ""] = place
    return paired


def _reply(message: Message, results: dict[str, str], every_call: bool) -> list[Utterance]:
    """`results` are those that came as messages of their own, by the id of their call."""
    stream_failed = any(call.finish_reason == "error" for call in message.generations[-1:])
    is_forgotten = every_call and stream_failed and message.status == "interrupted"
    body = (
        "" if message.status == "error" or (is_forgotten and not message.edited) else message.body
    )
    if results or not message.steps:
        return list(_from_body(message, body, results))
    said, rest = [], body
    written = "".join((step.reasoning or "") + step.text for step in message.steps)
    is_edited = message.edited and body != written  # An edit may have been undone.
    for step, calls in _steps_with_calls(message):
        answered = [call for call in calls if call.result is not None]
        if is_edited:  # The edited body takes the place of all that the model wrote.
            said += [Utterance("assistant", calls=answered)] if answered else []
            continue
        rest, was_shown = _without_step(rest, step)
        if every_call or answered or was_shown:
            own, original = calls if every_call else answered, _original_of(step)
            said.append(Utterance("assistant", step.text, step.reasoning, own, original=original))
    steps_say_it_all = every_call and message.status == "complete" and not is_edited
    if rest.strip() and not steps_say_it_all:
        said.append(Utterance("assistant", rest))
    return said


def _from_body(message: Message, body: str, results: dict[str, str]) -> Iterator[Utterance]:
    """A message that holds its tool results was written after them, and any other before them."""
    calls = message.tool_calls
    before = [call for call in calls if call.result is not None and call.id not in results]
    after = [msgspec.structs.replace(c, result=results[c.id]) for c in calls if c.id in results]
    reasoning = None if message.edited else message.reasoning
    if before:
        yield Utterance("assistant", reasoning=reasoning, calls=before)
    if after or body.strip():
        yield Utterance("assistant", body, None if before else reasoning, after)


def _steps_with_calls(message: Message) -> Iterator[tuple[Step, list[ToolCall]]]:
    """Each tool call is used once, in order, because two steps can use the same id."""
    by_id: dict[str, list[ToolCall]] = {}
    for call in message.tool_calls:
        by_id.setdefault(call.id, []).append(call)
    for step in message.steps:
        yield step, [by_id[id_].pop(0) for id_ in step.tool_call_ids if by_id.get(id_)]


def _without_step(body: str, step: Step) -> tuple[str, bool]:
    """Take the step's output off the start of `body`, and say whether it was there."""
    for shown in ((step.reasoning or "") + step.text, step.text, step.text.strip()):
        for text in (body, body.lstrip()):
            start = text[: len(shown)]
            # The order of the characters is ignored: thinking and text can take turns in a stream.
            if shown and (start == shown or (step.reasoning and sorted(start) == sorted(shown))):
                return text[len(shown) :], True
    return body, False


def _original_of(step: Step) -> JsonObject | None:
    """Masked thinking no longer fits its signature, so the provider would refuse the original."""
    return None if MASK in (step.reasoning or "") else step.original
