"""Renders a stored conversation as the text of a `.chat` file."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..formats import chat_file
from ..formats.json_pieces import Fields
from ..records import Conversation, JsonObject, Message
from ..store import ChatFile, ChatStore, LazyList, Spill


@dataclass(frozen=True)
class Rendering:
    """The content of a chat file, with the conversation that it was made from."""

    conversation_id: str
    host_id: str
    document: JsonObject
    entries: LazyList[JsonObject]
    """The document's `messages`."""

    def pieces(self) -> Iterator[bytes]:
        """Yield the file's text, which is all ASCII, a piece at a time. This blocks."""
        return chat_file.pieces(Fields(self.document, messages=iter(self.entries)))

    async def link(self, store: ChatStore, path: str) -> None:
        """Record that this text is at `path`, so that opening the file adds and changes nothing."""
        file = ChatFile(chat_file.SOURCE, self.host_id, store.root, path)
        as_capture_reads = self.entries.mapped(lambda e: chat_file.to_message(e, self.document))
        await store.live_chats.written(self.conversation_id, file, as_capture_reads)


async def render(
    store: ChatStore, conversation: Conversation, host_id: str, salvaged: Sequence[Message] = ()
) -> Rendering:
    """Render the conversation in memory, adding any `salvaged` messages that the store lacks."""
    stored = await store.all_messages(conversation.id, include_deleted=True)
    messages = await asyncio.to_thread(_interleaved, stored, salvaged)
    return await asyncio.to_thread(_build, conversation, messages, host_id, _in_memory)


async def render_into(
    spill: Spill, store: ChatStore, conversation: Conversation, host_id: str
) -> Rendering:
    """Render the conversation in bounded memory. The result lasts as long as the spill."""
    messages = (await store.archive.excerpt(conversation.id, spill)).messages
    return await asyncio.to_thread(_build, conversation, messages, host_id, spill.keep)


def _build(
    conversation: Conversation,
    messages: Sequence[Message],
    host_id: str,
    keep: Callable[[JsonObject], Callable[[], JsonObject]],
) -> Rendering:
    document = chat_file.to_document(conversation, messages, host_id)
    return Rendering(conversation.id, host_id, document, LazyList(map(keep, document["messages"])))


def _in_memory(entry: JsonObject) -> Callable[[], JsonObject]:
    return lambda: entry


def _interleaved(stored: Sequence[Message], salvaged: Sequence[Message]) -> list[Message]:
    """Put each unstored message before the stored one that followed it, or else at the end."""
    ahead_of: dict[str, list[Message]] = {message.id: [] for message in stored}
    unstored: list[Message] = []
    for message in salvaged:
        if message.id in ahead_of:
            ahead_of[message.id], unstored = unstored, []
        else:
            unstored.append(message)
    return [*(m for message in stored for m in (*ahead_of[message.id], message)), *unstored]
