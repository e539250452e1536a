"""`Entry`, which is one model call as it waits in the spool."""

from msgspec import Struct

from ..records import Conversation, Message


class Origin(Struct, kw_only=True, omit_defaults=True):
    """The notebook or script that made a call."""

    file: str | None = None
    """Its absolute path, if that is known."""
    places: list[str] = []
    """Other absolute paths that it may have. The call is excluded if any of them is."""
    patterns: list[str] = []
    """The `redact_patterns` of the kernel's server, which apply whoever takes the call in."""


class Entry(Struct, kw_only=True, omit_defaults=True):
    """A call's messages, and where they go. The reply's id identifies the call."""

    origin: Origin
    conversation: Conversation
    """The conversation to add to, as it is made if it doesn't exist."""
    follows_file: bool = False
    """Whether the call goes to the conversation of `origin.file` instead, if there is one."""
    relabels: bool = False
    """Whether an existing conversation gets the title, tags and metadata of `conversation`."""
    system: list[Message] | None = None
    """The system prompt. None for a call that can't have one, such as an embedding."""
    history: list[Message] = []
    """Earlier messages that the call sent, and that the conversation may have already."""
    question: list[Message] = []
    """The messages that the reply answers."""
    reply: Message
    revision: int = 0
    """A call is spooled again, with the next revision, when a library reports more about it."""
