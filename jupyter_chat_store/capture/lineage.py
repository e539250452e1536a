"""Works out a chat's lineage: the conversation that it continues, or that it is a copy of."""

import asyncio
from collections.abc import Callable

from ..formats import chat_file
from ..records import Conversation
from ..store import ChatFile, ChatStore, Lineage, location_of


async def trace(store: ChatStore, file: ChatFile, is_in_use: Callable[[str], bool]) -> Lineage:
    """Find the lineage of a chat that has been opened, from the store and from the files on disk.

    `is_in_use` says whether an open chat is writing to the conversation with a given id.
    """
    # Only the best match is considered. A related conversation that has lost its file shares fewer
    # messages with this chat, so it can't be the one that moved here.
    found = next(iter(await store.live_chats.candidates(file)), None)
    if found is None or file.slot:
        return Lineage(found.id if found else None)
    # An empty file still counts as the conversation's: its host may be rewriting it just now, or a
    # crash may have emptied it.
    has_other_file = location_of(found) != file.location and (
        is_in_use(found.id) or await state_of_file(found, file.location) != "absent"
    )
    return Lineage(found.id, has_other_file or await store.live_chats.has_moved_on(file, found.id))


async def state_of_file(
    conversation: Conversation, other_than: str | None = None
) -> chat_file.FileState:
    """Look at the conversation's chat file. It counts as absent if it is the file `other_than`."""
    location = location_of(conversation)

    def look() -> chat_file.FileState:
        if chat_file.is_same_file(location, other_than):
            return "absent"
        return chat_file.state_of(location, conversation.host_id)

    return await asyncio.to_thread(look)
