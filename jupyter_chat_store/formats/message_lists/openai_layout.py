"""Lets imported OpenAI-style messages, such as a fine-tuning line, be exported unchanged.

A `Message` says what was said, but not how the file spelled it: `developer` or `system`, a string
or a list of parts. So the import notes each message's *layout* in its `metadata`: the message as it
was in the file, less its text and its files' bytes. The export puts those back. Text is thus stored
once, and an edit or a mask shows in the export.
"""

import base64
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import IO, Any

from ...errors import ChatStoreError
from ...providers.openai_messages import text_key
from ...providers.payload import Payload
from ...records import Attachment, Conversation, JsonObject, Message
from ..parts import INLINE_PATHS
from ..transcript import Opener

KEY = "openai_layout"
"""The key of the layout, in the `metadata` of a conversation and of its messages."""

OpenFile = Callable[[Attachment], IO[bytes]]
_Path = list[str | int]


def note_line(conversation: Conversation, line: JsonObject) -> None:
    """Note which fields a line had, and how many messages. Their values are in `metadata`."""
    conversation.metadata[KEY] = {"fields": list(line), "messages": len(line["messages"])}


def note_message(
    message: Message, item: JsonObject, files: Sequence[tuple[Attachment, Opener]]
) -> None:
    """Note the layout of `item`, from which `message` and its `files` were read.

    The plainest kind of message needs no note.
    """
    if item == _plain_item(message) and not message.tool_call_id:
        return
    layout, texts, inline = deepcopy(item), [], []
    at, ids_by_data = 0, {_as_base64(opener()): record.id for record, opener in files}
    for path in _text_paths(item):
        text = _at(item, path)
        if text and (start := message.body.find(text, at, at + len(text) + 1)) >= 0:
            at = start + len(text)
            texts.append({"path": path, "start": start, "end": at})
            _put(layout, path, "")
    for path in _file_paths(item):
        head, comma, data = _at(item, path).rpartition(",")
        if data in ids_by_data:
            inline.append({"path": path, "attachment": ids_by_data[data]})
            _put(layout, path, head + comma)
    note = {"item": layout, "texts": texts, "files": inline, "length": len(message.body)}
    message.metadata[KEY] = note


def line_of(
    conversation: Conversation,
    messages: Sequence[Message],
    open_file: OpenFile | None,
    collect: Callable[[Iterator[Any]], Sequence[Any]] = list,
) -> tuple[JsonObject, Sequence[Message]]:
    """The line that a conversation was imported from, and the messages that it doesn't hold.

    Those are the messages that were added since. If the conversation has lost a message or a file,
    the line has its other fields, such as `tools`, but no messages. A conversation from anywhere
    else gives a line with nothing in it. `collect` makes the list of the line's messages.
    """
    note = Payload(conversation.metadata.get(KEY))
    values = conversation.metadata | {"title": conversation.title}
    line = {str(key.value): values.get(str(key.value)) for key in note.items("fields")}
    count = note.count("messages") or 0
    imported = messages[:count]
    if [m.id.rpartition("-")[2] for m in imported] == [str(n + 1) for n in range(count)]:
        try:
            items = collect(_item_of(message, open_file) for message in imported)
            return line | {"messages": items}, messages[count:]
        except (LookupError, TypeError):
            pass  # An attachment is gone, or a note was edited.
    return line | {"messages": []}, messages


def _item_of(message: Message, open_file: OpenFile | None) -> Any:
    if KEY not in message.metadata and not (message.tool_calls or message.tool_call_id):
        return _plain_item(message)
    note = message.metadata[KEY]
    item = deepcopy(note["item"])
    if len(message.body) == note["length"]:
        for text in note["texts"]:
            _put(item, text["path"], message.body[text["start"] : text["end"]])
    else:  # The body has changed, so it can't be cut in the same places.
        _put(item, note["texts"][0]["path"], message.body)
    attachments = {record.id: record for record in message.attachments}
    for file in note["files"]:
        if open_file is None:
            raise LookupError("The attachment's bytes are out of reach.")
        try:
            data = _as_base64(open_file(attachments[file["attachment"]]))
        except ChatStoreError:
            raise LookupError("The attachment's bytes are missing.") from None
        _put(item, file["path"], _at(item, file["path"]) + data)
    return item


def _plain_item(message: Message) -> JsonObject:
    """A role and a text, with the weight that a fine-tuning line may give to a reply."""
    weight = {key: value for key, value in message.metadata.items() if key == "weight"}
    return {"role": message.role, "content": message.body} | weight


def _content_key(item: JsonObject) -> str:
    return next((key for key in ("content", "output", "refusal") if item.get(key)), "content")


def _parts(item: JsonObject) -> list[tuple[_Path, Any]]:
    key = _content_key(item)
    content = item.get(key)
    if isinstance(content, list):
        return [([key, number], part) for number, part in enumerate(content)]
    return [([key], content)]


def _text_paths(item: JsonObject) -> list[_Path]:
    paths = []
    for path, part in _parts(item):
        if isinstance(part, str):
            paths.append(path)
        elif key := text_key(part):
            paths.append([*path, key])
    return paths


def _file_paths(item: JsonObject) -> list[_Path]:
    paths: list[_Path] = []
    for path, part in _parts(item):
        if inner := next((inner for inner in INLINE_PATHS if Payload(part).text(inner)), None):
            paths.append([*path, *inner.split(".")])
    return paths


def _as_base64(file: IO[bytes]) -> str:
    with file:
        return base64.b64encode(file.read()).decode()


def _at(value: Any, path: _Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _put(value: Any, path: _Path, new: str) -> None:
    _at(value, path[:-1])[path[-1]] = new
