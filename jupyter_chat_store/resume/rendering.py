"""A stored conversation as the text of a chat file."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ..formats import chat_file
from ..records import Conversation, Message
from ..store import ChatFile, ChatStore


@dataclass(frozen=True)
class Rendering:
    conversation_id: str
    host_id: str
    text: str
    messages: list[Message]
    """As capture will see them in that text."""

    async def link(self, store: ChatStore, path: str) -> None:
        """Tell the store of the file, so that opening it adds no copy and changes nothing."""
        file = ChatFile(chat_file.SOURCE, self.host_id, store.root, path)
        await store.live_chats.written(self.conversation_id, file, self.messages)


async def render(
    store: ChatStore, conversation: Conversation, host_id: str, salvaged: Sequence[Message] = ()
) -> Rendering:
    """`salvaged` messages that the store never got keep their places among the others."""
    stored = await store.all_messages(conversation.id, include_deleted=True)

    def build() -> Rendering:
        document = chat_file.to_document(conversation, _interleaved(stored, salvaged), host_id)
        seen = chat_file.to_messages(document)
        return Rendering(conversation.id, host_id, chat_file.dump(document), seen)

    return await asyncio.to_thread(build)


def _interleaved(stored: Sequence[Message], salvaged: Sequence[Message]) -> list[Message]:
    """Each unstored message goes before the stored one that followed it, or else at the end."""
    ahead_of: dict[str, list[Message]] = {message.id: [] for message in stored}
    unstored: list[Message] = []
    for message in salvaged:
        if message.id in ahead_of:
            ahead_of[message.id], unstored = unstored, []
        else:
            unstored.append(message)
    return [*(m for message in stored for m in (*ahead_of[message.id], message)), *unstored]
