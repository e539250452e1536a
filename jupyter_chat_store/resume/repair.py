"""Rebuilds a chat file that its host couldn't read, before the host overwrites it.

The damaged bytes are set aside first, so they are safe whatever the store does next.
"""

import asyncio
import hashlib
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from ..errors import ChatStoreError, InvalidInputError
from ..formats import chat_file
from ..records import Conversation, Message
from ..store import ChatFile, ChatStore, location, location_of
from .rendering import Rendering, render


async def repair(
    store: ChatStore,
    path: str,
    caught_up: Callable[[], Awaitable[None]],
    seconds: float,
    log: logging.Logger,
) -> None:
    """Never raises for the store's sake, and waits for it no longer than `seconds`."""
    file = Path(location(store.root, path))
    damaged = await asyncio.to_thread(_damaged_bytes, file, store.root)
    if damaged is None:
        return
    if damaged:
        backup = await asyncio.to_thread(_back_up, file, damaged)
        log.warning("The chat file %r is damaged. Its bytes are kept in %r.", path, backup.name)
    deadline = asyncio.get_running_loop().time() + seconds
    try:
        async with asyncio.timeout_at(deadline):
            try:
                await caught_up()
            except ChatStoreError:
                if not damaged:  # It may be a new chat that the store has yet to hear of.
                    raise
            rendering = await _rebuild(store, path, damaged)
    except (ChatStoreError, TimeoutError) as error:
        log.warning(
            "Could not look for the chat %r in the store: %s", path, str(error) or "timed out"
        )
        return
    if rendering is None:
        return
    if await asyncio.to_thread(_overwrite, file, damaged, rendering.text):
        log.warning("Rebuilt the chat file %r from the store.", path)
        with suppress(ChatStoreError, TimeoutError):  # Capture links it too, once it is open.
            async with asyncio.timeout_at(deadline):
                await rendering.link(store, path)


async def _rebuild(store: ChatStore, path: str, damaged: bytes) -> Rendering | None:
    salvaged = await asyncio.to_thread(chat_file.salvage, damaged)
    conversation = await _owner(store, path, salvaged)
    if conversation is None or conversation.host_id is None:
        return None
    return await render(store, conversation, conversation.host_id, salvaged)


async def _owner(store: ChatStore, path: str, salvaged: list[Message]) -> Conversation | None:
    """The conversation whose messages the file still shows, or else the one last seen there."""
    if not salvaged:
        return next(iter(await store.live_chats.at(path)), None)
    file = ChatFile(chat_file.SOURCE, "", store.root, path, [message.id for message in salvaged])
    for candidate in (await store.live_chats.candidates(file))[:1]:
        place = location_of(candidate)
        state = await asyncio.to_thread(chat_file.state_of, place, candidate.host_id)
        if place == file.location or state == "absent":
            return candidate
    return None


def _damaged_bytes(file: Path, root: str) -> bytes | None:
    if not file.is_relative_to(root):
        return None
    try:
        data = file.read_bytes()
    except (OSError, ValueError):
        return None
    try:
        chat_file.load(data)
    except InvalidInputError:
        return data
    return None


def _back_up(file: Path, data: bytes) -> Path:
    """Named by its content, so that opening the same damaged file again makes no more of them."""
    name = file.name.encode()[:200].decode(errors="ignore")
    backup = file.with_name(f"{name}.{hashlib.sha256(data).hexdigest()[:8]}.bak")
    backup.touch(file.stat().st_mode & 0o666 | 0o600)
    _write(backup, data)
    return backup


def _overwrite(file: Path, damaged: bytes, text: str) -> bool:
    """In place, as the host does: the file keeps its links, mode and file id."""
    if file.read_bytes() != damaged:
        return False  # It only looked damaged: another server was writing it.
    _write(file, text.encode())
    return True


def _write(file: Path, data: bytes) -> None:
    with file.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
