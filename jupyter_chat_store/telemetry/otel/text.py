"""The attributes that hold text. They are exported only with `ChatTelemetry.export_text`.

A call's text is read back from the store. So it is masked, and nothing deleted is exported.
"""

from contextlib import suppress

import msgspec

from ...errors import ChatStoreError
from ...providers.operations import is_embedding
from ...records import Generation, JsonObject, Message, Step
from ...store import ChatStore, StoredCall, StoredRating
from .attributes import Attributes

# Characters of each text. A collector refuses a whole batch of spans if it is too large.
MAX_LENGTH = 20_000
# How many messages before a reply are searched for its prompt, if it names no user's message.
_LOOK_BACK = 20


async def of_call(store: ChatStore, stored: StoredCall) -> Attributes:
    """The prompt and the call's output, or as much of them as the store can give."""
    found: Attributes = {}
    if is_embedding(stored.call):
        return found
    with suppress(ChatStoreError):
        reply = await store.get_message(stored.conversation_id, stored.message_id)
        if not stored.has_failed and (parts := _output(reply, stored.call)):
            reason = stored.call.finish_reason or "other"
            output = {"role": "assistant", "parts": parts, "finish_reason": reason}
            found["gen_ai.output.messages"] = _as_json([output])
        if prompt := await _prompt_of(store, reply):
            asked = {"role": prompt.role, "parts": [_part("text", prompt.body)]}
            found["gen_ai.input.messages"] = _as_json([asked])
    return found


def of_rating(stored: StoredRating) -> Attributes:
    comment = stored.feedback and stored.feedback.comment
    return {"gen_ai.evaluation.explanation": comment[:MAX_LENGTH]} if comment else {}


async def _prompt_of(store: ChatStore, reply: Message) -> Message | None:
    """The prompt, chosen as in `store/replies/prompts.py`."""
    conversation_id, before = reply.conversation_id, reply.seq
    if reply.reply_to:
        answered = await store.get_message(conversation_id, reply.reply_to)
        if answered.role == "user":
            return answered
        before = answered.seq
    page = await store.list_messages(
        conversation_id, before=before, limit=_LOOK_BACK, include_deleted=True
    )
    last = next((m for m in reversed(page.messages) if m.role == "user" and not m.notice), None)
    return None if last is None or last.deleted else last


def _output(reply: Message, call: Generation) -> list[JsonObject]:
    """The parts of a reply that came from one of its calls."""
    step = _step_of(reply, call)
    texts = {"reasoning": step.reasoning, "text": step.text}
    return [_part(kind, text) for kind, text in texts.items() if text] + [
        {"type": "tool_call", "id": tool.id, "name": tool.name, "arguments": tool.arguments}
        for tool in reply.tool_calls
        if tool.id in step.tool_call_ids
    ]


def _step_of(reply: Message, call: Generation) -> Step:
    """The call's own step. If steps and calls don't match, the last call has the whole reply."""
    ids = [c.id for c in reply.generations if c.finish_reason != "error" and not is_embedding(c)]
    if call.id in ids and len(ids) == len(reply.steps):
        return reply.steps[ids.index(call.id)]
    if ids[-1:] != [call.id]:
        return Step()
    tool_call_ids = [tool.id for tool in reply.tool_calls]
    return Step(text=reply.body, reasoning=reply.reasoning, tool_call_ids=tool_call_ids)


def _part(kind: str, text: str) -> JsonObject:
    return {"type": kind, "content": text[:MAX_LENGTH]}


def _as_json(messages: list[JsonObject]) -> str:
    return msgspec.json.encode(messages).decode()
