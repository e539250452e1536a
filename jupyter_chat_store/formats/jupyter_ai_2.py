"""The messages of Jupyter AI 2, as its WebSocket and its history route carry them."""

from datetime import UTC, datetime

from ..ids import fit_id
from ..providers.payload import Payload
from ..records import Author, JsonObject, Message
from .transcript import FindFile, Transcript, conversation_from

SOURCE = "jupyter-ai-2"
KEY = "jupyter_ai_2"
"""The key in a record's `metadata` that holds Jupyter AI 2's own fields, `_OWN_FIELDS`."""

_OWN_FIELDS = ("type", "client", "prompt", "selection", "persona", "metadata", "time")
_UNKNOWN_CLIENT = {"id": "", "username": "", "initials": "", "name": "", "display_name": ""}


def to_message(entry: JsonObject) -> Message:
    """The record for one of Jupyter AI 2's messages."""
    if entry["type"] == "human":
        author = Author(id=entry["client"]["username"], name=entry["client"]["display_name"])
    else:
        author = Author(id=SOURCE, name=entry["persona"]["name"])
    return Message(
        id=fit_id(entry["id"]),
        role="user" if entry["type"] == "human" else "assistant",
        body=entry["body"],
        author=author,
        reply_to=fit_id(entry["reply_to"]) if entry.get("reply_to") else None,
        metadata={KEY: {name: entry[name] for name in _OWN_FIELDS if name in entry}},
        created_at=datetime.fromtimestamp(entry["time"], UTC),
    )


def to_entry(message: Message, persona: JsonObject) -> JsonObject:
    """A record as one of Jupyter AI 2's messages.

    `persona` is shown as the author of a reply that did not come from Jupyter AI 2.
    """
    own = message.metadata.get(KEY)
    entry: JsonObject = own if isinstance(own, dict) else {}
    entry = {"time": message.created_at.timestamp()} | entry
    entry |= {"id": message.id, "body": message.body}
    if message.role != "user":
        stream = {"complete": True} if entry.get("type") == "agent-stream" else {}
        reply = {"type": "agent", "persona": persona, "reply_to": message.reply_to or ""}
        return reply | entry | stream
    if message.edited or "prompt" not in entry:
        # The panel shows `prompt`, which is the body without its selection.
        entry |= {"prompt": message.body, "selection": None}
    return {"type": "human", "client": _UNKNOWN_CLIENT} | entry


def is_message(item: Payload) -> bool:
    return "body" in item and item.text("type") in ("human", "agent", "agent-stream")


def matches(entry: Payload) -> bool:
    return is_message(Payload(entry.get("messages.0")))


def read(entry: Payload, find_file: FindFile) -> Transcript:
    # Leave out the greeting, which replies to nothing, and any chunk of a stream, which has no
    # `body` and was left behind by a lost connection.
    said = [m.value for m in entry.items("messages") if m.get("reply_to") != "" and "body" in m]
    messages = [to_message(item) for item in said]
    for message, item in zip(messages, said, strict=True):
        message.status = "interrupted" if item.get("complete") is False else "complete"
        if item.get("metadata"):
            message.metadata["generation_info"] = item["metadata"]
    first = messages[0] if messages else Message(role="user")
    return Transcript(conversation_from(SOURCE, first.id, created_at=first.created_at), messages)
