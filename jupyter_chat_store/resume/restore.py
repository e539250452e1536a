"""Restores a conversation as a `.chat` file, which is written through the contents manager."""

import asyncio
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from jupyter_core.utils import ensure_async

from ..formats import chat_file
from ..ids import hashed_id
from ..records import Conversation, Message
from ..store import LAST_PATH, ChatStore, Spill, location, location_of
from .rendering import render_into
from .saving import save

_LONGEST_NAME = 50
_LONGEST_PART = 240  # bytes, with room for a number
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def path_here(conversation: Conversation, root: str) -> str | None:
    """The last known path of the conversation's chat file, if it is under this server's root."""
    return _usable_path(Path(location_of(conversation) or ""), root)


def _path_of_deleted_file(conversation: Conversation, root: str) -> str | None:
    """Where the conversation's chat file was before it was deleted in Jupyter."""
    path = conversation.metadata.get(LAST_PATH)
    return _usable_path(Path(location(root, path)), root) if isinstance(path, str) else None


def _usable_path(file: Path, root: str) -> str | None:
    """The file's path under `root`, or None if no chat file can be there."""
    is_usable = all("\0" not in p and len(p.encode()) <= _LONGEST_PART for p in file.parts)
    if is_usable and file.suffix == chat_file.SUFFIX and file.is_relative_to(root):
        return file.relative_to(root).as_posix()
    return None


async def restore(
    store: ChatStore, contents: Any, conversation_id: str, open_chats: Mapping[str, str | None]
) -> str:
    """Give the path of the conversation's chat file, writing the file if there is none.

    `open_chats` has the id of the conversation at each path where a chat is open.
    """
    conversation = await _restorable(
        store, await store.archive.get_even_if_damaged(conversation_id)
    )
    last = path_here(conversation, store.root)
    state = await asyncio.to_thread(
        chat_file.state_of, location_of(conversation), conversation.host_id
    )
    if last and state == "present":
        return last
    # An open chat goes on saving to its path, under its id, even after its file was deleted.
    own = next((path for path, id_ in open_chats.items() if id_ == conversation.id), None)
    if own and await ensure_async(contents.exists(own)):
        return own
    wanted = last or _path_of_deleted_file(conversation, store.root)
    path = own or await _free_path(contents, wanted, conversation.title, open_chats)
    host_id = conversation.host_id if own else None
    host_id = host_id or _id_for(conversation, path == last)
    with Spill() as spill:
        rendering = await render_into(spill, store, conversation, host_id)
        await rendering.link(store, path)
        try:
            await save(contents, path, rendering.pieces())
        except Exception:
            await store.live_chats.unlink(path)
            raise
    return path


def _id_for(conversation: Conversation, replaces_its_file: bool) -> str:
    """The id for a new file. A host answers in only one of two open files that share an id.

    So it is never the `host_id`, which a fork may share with its original. The conversation's own
    id will do, unless it came from a chat file that may still be somewhere, as an imported one is.
    """
    came_from_a_file = conversation.source == chat_file.SOURCE and conversation.host_id is not None
    return uuid.uuid4().hex if came_from_a_file and not replaces_its_file else conversation.id


async def _restorable(store: ChatStore, conversation: Conversation) -> Conversation:
    """The conversation to restore: this one, or a fork of it if it belongs to a notebook.

    A conversation has only one file, and a notebook's conversation must keep its notebook.
    """
    path = conversation.path
    if conversation.source != "kernel" or not path or path.endswith(chat_file.SUFFIX):
        return conversation
    # The fork's id depends only on what was said. So restoring again gives the same fork, even if
    # the conversation has been rated, tagged or moved meanwhile.
    with Spill() as spill:
        messages = (await store.archive.excerpt(conversation.id, spill)).messages
        fork_id = await asyncio.to_thread(hashed_id, _what_was_said(conversation, messages))
    fork, _ = await store.fork(conversation.id, {"id": fork_id})
    return fork


def _what_was_said(conversation: Conversation, messages: Iterable[Message]) -> Iterator[str]:
    """The text from which a fork's id is made. If its form changed, so would the ids."""
    yield f"{conversation.id} ["
    for number, message in enumerate(messages):
        yield from (", " if number else "", f"({message.id!r}, ", repr(message.body), ")")
    yield "]"


async def _free_path(
    contents: Any, last: str | None, title: str | None, taken: Mapping[str, object]
) -> str:
    """Choose an unused path: the last one if possible, else one made from the title."""
    wanted = PurePosixPath(last or file_stem(title) + chat_file.SUFFIX)
    if not contents.allow_hidden and any(part.startswith(".") for part in wanted.parts):
        wanted = PurePosixPath(file_stem(title) + chat_file.SUFFIX)
    if wanted.parent.name and not await ensure_async(contents.dir_exists(str(wanted.parent))):
        wanted = PurePosixPath(wanted.name)
    for number in count(1):
        path = str(wanted if number == 1 else wanted.with_stem(f"{wanted.stem} {number}"))
        if path not in taken and not await ensure_async(contents.exists(path)):
            break
    return path


def file_stem(title: str | None) -> str:
    """Make a file name from a title that is safe on every platform."""
    words = " ".join(re.findall(r"\w[\w-]*", title or ""))[:_LONGEST_NAME].strip()
    if not words or _RESERVED_ON_WINDOWS.fullmatch(words):
        words = f"{words} chat".strip()
    return words
