"""Renders a stored conversation as the text of a `.chat` file."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ..formats import chat_file
from ..records import Conversation, Message
from ..store import ChatFile, ChatStore


@dataclass(frozen=True)
class Rendering:
    """The text of a chat file, with the conversation that it was made from."""

    conversation_id: str
    host_id: str
    text: str
    messages: list[Message]
    """The messages as capture will read them from `text`."""

    async def link(self, store: ChatStore, path: str) -> None:
        """Record that this text is at `path`, so that opening the file adds and changes nothing."""
        file = ChatFile(chat_file.SOURCE, self.host_id, store.root, path)
        await store.live_chats.written(self.conversation_id, file, self.messages)


async def render(
    store: ChatStore, conversation: Conversation, host_id: str, salvaged: Sequence[Message] = ()
) -> Rendering:
    """Render the conversation, adding any `salvaged` messages that the store lacks."""
    stored = await store.all_messages(conversation.id, include_deleted=True)

    def build() -> Rendering:
        document = chat_file.to_document(conversation, _interleaved(stored, salvaged), host_id)
        seen = chat_file.to_messages(document)
        return Rendering(conversation.id, host_id, chat_file.dump(document), seen)

    return await asyncio.to_thread(build)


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
