"""jupyterlab-chat's `.chat` files. Read leniently: an odd field never costs its message."""

import json
from datetime import UTC, datetime
from typing import Any

from ..errors import InvalidInputError
from ..ids import fit_id
from ..jsonsafe import json_safe
from ..records import Author, JsonObject, Message, Role, now

SUFFIX = ".chat"
PERSONA_PREFIX = "jupyter-ai-personas::"
SYSTEM_SENDER = "hidden::jupyter_ai_system"


def load(data: bytes) -> JsonObject:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The chat file is not JSON: {error}.", "invalid_json") from None
    if not isinstance(document, dict) or not isinstance(document.get("messages", []), list):
        raise InvalidInputError("The chat file has no list of `messages`.")
    return document


def id_of(document: JsonObject) -> Any:
    return _typed(document.get("metadata"), dict, {}).get("id")


def to_messages(document: JsonObject) -> list[Message]:
    entries = _typed(document.get("messages"), list, [])
    # Of two entries with one id, the host shows the later.
    by_id = {str(e["id"]): e for e in entries if isinstance(e, dict) and "id" in e}
    return [to_message(entry, document) for entry in by_id.values()]


def to_message(entry: JsonObject, document: JsonObject) -> Message:
    """The record for one of a file's `messages`. It shares their values, JSON-safe or not."""
    host_id, sender = str(entry["id"]), str(entry.get("sender") or "")
    user = _typed(_typed(document.get("users"), dict, {}).get(sender), dict, {})
    attachments = _typed(document.get("attachments"), dict, {})
    role: Role = "assistant" if user.get("bot") or sender.startswith(PERSONA_PREFIX) else "user"
    body = entry.get("body")
    return Message(
        id=fit_id(host_id),
        host_id=None if fit_id(host_id) == host_id else host_id,
        role="system" if sender == SYSTEM_SENDER else role,
        notice=sender == SYSTEM_SENDER,
        body="" if body is None else str(body),
        author=Author(
            id=sender, name=_typed(user.get("display_name") or user.get("name"), str, None)
        ),
        metadata=_typed(entry.get("metadata"), dict, {}),
        mentions=[str(name) for name in _typed(entry.get("mentions"), list, [])],
        mime_model=_typed(json_safe(entry.get("mime_model")), dict, None),
        references=[
            reference
            for key in _typed(entry.get("attachments"), list, [])
            if isinstance(reference := attachments.get(key) if isinstance(key, str) else key, dict)
        ],
        edited=bool(entry.get("edited")),
        deleted=bool(entry.get("deleted")),
        created_at=_time(entry.get("time")),
    )


def _typed(value: Any, kind: type, fallback: Any) -> Any:
    return value if isinstance(value, kind) else fallback


def _time(seconds: Any) -> datetime:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return now()
