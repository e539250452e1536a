"""Finds the prompts that the user typed while Claude Code was working.

Such a prompt waits in a queue. If it leaves the queue by `dequeue`, it becomes an ordinary user
line. If it leaves by `remove`, the model got it in the middle of a turn. Some releases then write a
`queued_command` attachment, but in others the queue's own lines are the only record of it.
"""

from collections.abc import Iterable, Iterator

from ...providers.payload import Payload
from ..transcript import digest


def with_queued_prompts(lines: Iterable[Payload]) -> Iterator[Payload]:
    """Pass on the lines, and add a user line for each prompt that only the queue recorded.

    The line is added before the next reply, because until then Claude Code may still write its own.
    """
    queue: list[Payload] = []
    removed: list[Payload] = []
    written: set[str | None] = set()
    for number, line in enumerate(lines):
        operation = line.text("operation") if line.get("type") == "queue-operation" else None
        if operation == "enqueue":
            queue.append(line)
        elif operation == "popAll":  # The user took the prompts back, to edit them.
            queue.clear()
        elif operation in ("dequeue", "remove"):
            first = queue.pop(_position(queue, line)) if queue else line
            if operation == "remove":
                removed.append(line if _text(line) else first)
        elif line.get("attachment.type") == "queued_command":
            written.add(line.text("attachment.prompt", "attachment.prompt.0.text"))
        elif line.get("type") == "user":
            written.add(line.text("message.content", "message.content.0.text"))
        elif line.get("type") == "assistant" and line.get("isSidechain") is not True:
            for count, taken in enumerate(removed):
                if (text := _text(taken)) and text not in written:
                    yield _as_user_line(taken, digest(line.text("uuid") or number, count))
            removed, written = [], set()
        yield line


def _text(line: Payload) -> str | None:
    return line.text("content", "content.0.text")


def _position(queue: list[Payload], leaving: Payload) -> int:
    """Where the prompt that leaves is in the queue. If the line doesn't name it, it is first."""
    text = _text(leaving)
    return next((at for at, line in enumerate(queue) if _text(line) == text), 0) if text else 0


def _as_user_line(taken: Payload, uuid: str) -> Payload:
    fields = {key: taken.get(key) for key in ("timestamp", "sessionId")}
    message = {"content": taken.get("content")}
    return Payload(fields | {"type": "user", "uuid": uuid, "message": message, "isQueued": True})
