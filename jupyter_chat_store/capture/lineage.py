"""Decides, by looking at the files, whether a chat continues a conversation or copies one."""

import asyncio
from pathlib import Path

from ..errors import InvalidInputError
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
    stayed = await asyncio.to_thread(is_in_its_file, candidates[0], file.location)
    return Lineage(candidates[0].id, is_copy=stayed)


def is_in_its_file(conversation: Conversation, other_than: str | None = None) -> bool:
    """Whether the conversation's file still holds it. When that can't be told, it does."""
    location = location_of(conversation)
    if location is None:
        return False
    try:
        data = Path(location).read_bytes()
        if other_than and Path(other_than).exists() and Path(location).samefile(other_than):
            return False
        document = chat_file.load(data) if data else {}
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return False
    except (OSError, InvalidInputError):
        return True
    file_id = chat_file.id_of(document)
    return str(file_id) == conversation.host_id if file_id else bool(document.get("messages"))
