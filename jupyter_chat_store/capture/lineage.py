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
        if location_of(candidate) == file.location:
            return Lineage(candidate.id)
    if not candidates:
        return Lineage()
    # Only the likeliest can have moved here: a relative that lost its file shares less with it.
    return Lineage(candidates[0].id, is_copy=await is_in_its_file(candidates[0], file.location))


async def is_in_its_file(conversation: Conversation, other_than: str | None = None) -> bool:
    def check(location: str) -> bool:
        with suppress(OSError):
            if other_than and Path(location).samefile(other_than):
                return False
        return chat_file.holds(location, conversation.host_id)

    location = location_of(conversation)
    return location is not None and await asyncio.to_thread(check, location)
