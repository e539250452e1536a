"""Rebuilds a damaged or emptied chat file from the store, before its host overwrites it.

The damaged bytes are set aside first, so they are safe whatever the store does next.
"""

import asyncio
import errno
import logging
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import ChatStoreError, UnavailableError
from ..formats import chat_file
from ..records import Conversation, Message
from ..store import ChatFile, ChatStore, location, location_of
from .file_writing import back_up, overwrite
from .rendering import Rendering, render


class Unstored(NamedTuple):
    """What the store has yet to hear about a chat file, as it does during an outage."""

    messages: list[Message]
    may_be_new: bool
    """Whether the file was made, renamed or deleted, so that its path no longer identifies it."""


async def repair(
    store: ChatStore,
    path: str,
    damaged: bytes,
    catch_up: Callable[[], Awaitable[Unstored]],
    seconds: float,
    log: logging.Logger,
) -> None:
    """Rebuild the file at `path`, whose content is `damaged`, waiting `seconds` for the store.

    Raises:
        OSError: The file can't be backed up or rewritten. Its host must not open it then, since
            it would show an empty chat and later save that over the file.
    """
    file = Path(location(store.root, path))
    is_blank = chat_file.is_blank(damaged)
    if not is_blank:
        backup = await asyncio.to_thread(back_up, file, damaged)
        log.warning("The chat file %r is damaged. Its bytes are kept in %r.", path, backup.name)
    deadline = asyncio.get_running_loop().time() + seconds
    try:
        async with asyncio.timeout_at(deadline):
            unstored = await catch_up()
            if is_blank and unstored.may_be_new:
                raise UnavailableError("it has yet to hear where the file came from")
            rendering = await _rebuild(store, path, damaged, unstored.messages)
    except (ChatStoreError, TimeoutError) as error:
        cause = str(error) or "timed out"
        log.warning("Could not look for the chat %r in the store: %s", path, cause)
        if not (await asyncio.to_thread(shutil.disk_usage, file.parent)).free:
            # A full disk empties chat files, and can keep the store from answering too.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        return
    if rendering is None:
        return
    rebuilt = await asyncio.to_thread(b"".join, rendering.pieces())
    if await asyncio.to_thread(overwrite, file, damaged, rebuilt):
        log.warning("Rebuilt the chat file %r from the store.", path)
        with suppress(ChatStoreError, TimeoutError):  # Capture links it too, once it is open.
            async with asyncio.timeout_at(deadline):
                await rendering.link(store, path)


async def _rebuild(
    store: ChatStore, path: str, damaged: bytes, unstored: list[Message]
) -> Rendering | None:
    salvaged = await asyncio.to_thread(chat_file.salvage, damaged)
    conversation = await _owner(store, path, salvaged)
    if conversation is None or conversation.host_id is None:
        return None
    others = {message.id: message for message in (*salvaged, *unstored)}
    return await render(store, conversation, conversation.host_id, list(others.values()))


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
