"""Decides, by looking at the files, whether a chat continues a conversation or copies one."""

import asyncio
from contextlib import suppress
from pathlib import Path

from ..formats import chat_file
from ..records import Conversation
from ..store import ChatFile, ChatStore, Lineage, location_of


async def trace(store: ChatStore, file: ChatFile) -> Lineage:
    candidates = await store.live_chats.candidates(file)
    for candidate in candidates:
        if file.slot or location_of(candidate) == file.location:
            return Lineage(candidate.id)
    if not candidates:
        return Lineage()
    # Only the likeliest can have moved here: a relative that lost its file shares less with it.
    # An empty file may be one that its host is rewriting just now, or that a crash left.
    state = await state_of_file(candidates[0], file.location)
    return Lineage(candidates[0].id, is_copy=state != "absent")


async def state_of_file(
    conversation: Conversation, other_than: str | None = None
) -> chat_file.FileState:
    location = location_of(conversation)

    def look() -> chat_file.FileState:
        with suppress(OSError, ValueError):
            if location and other_than and Path(location).samefile(other_than):
                return "absent"
        return chat_file.state_of(location, conversation.host_id)

    return await asyncio.to_thread(look)
