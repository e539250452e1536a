"""Gives a copied chat file an id of its own, before its host opens it.

Hosts tell chats apart by the id in the file, which a copy shares with its original. While two
such files are open, personas answer in only one of them.
"""

import asyncio
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import ChatStoreError
from ..formats import chat_file
from ..records import JsonObject
from ..store import COPIED_FROM, ChatFile, ChatStore, location, location_of
from .file_writing import overwrite

# Every chat waits for this as it opens. Without an answer, only the open chats are compared.
_STORE_WAIT = 1.0


async def give_own_id(
    store: ChatStore, path: str, data: bytes, metadata: JsonObject, open_ids: Mapping[str, str]
) -> bool:
    """Rewrite the file at `path` with a new id if another file has its id, and say if it did.

    `data` and `metadata` are the file's own. `open_ids` has each open chat's id, by its path.
    """
    host_id = metadata.get("id")
    if not isinstance(host_id, str):
        return False
    file = Path(location(store.root, path))
    others = [location(store.root, other) for other, id_ in open_ids.items() if id_ == host_id]
    with suppress(ChatStoreError, TimeoutError):
        async with asyncio.timeout(_STORE_WAIT):
            others += await _stored_elsewhere(store, path, host_id)

    def rewrite() -> bool:
        if all(chat_file.is_same_file(other, str(file)) for other in others):
            return False
        ids = {"id": uuid.uuid4().hex, COPIED_FROM: host_id}
        renamed = chat_file.load(data) | {"metadata": metadata | ids}
        return overwrite(file, data, chat_file.dump(renamed).encode())

    return await asyncio.to_thread(rewrite)


async def _stored_elsewhere(store: ChatStore, path: str, host_id: str) -> list[str]:
    """The other files that still hold a chat with this id, unless `path` is known to hold it."""
    file = ChatFile(chat_file.SOURCE, host_id, store.root, path)
    places = [location_of(conversation) for conversation in await store.live_chats.candidates(file)]
    if file.location in places:
        return []
    return [
        place
        for place in places
        if place and await asyncio.to_thread(chat_file.state_of, place, host_id) != "absent"
    ]
