"""The caption above a message in a transcript, for a terminal, a notebook or a Markdown file."""

from .records import Message, model_of


def speaker(message: Message) -> str:
    """The author's name, or else the message's role."""
    return (message.author and message.author.name) or message.role.capitalize()


def facts(message: Message) -> list[str]:
    """Phrases for the message's model and tokens, and for its status unless it is complete."""
    counts = message.usage.input_tokens, message.usage.output_tokens
    sent, received = ("?" if count is None else f"{count:,}" for count in counts)
    found = (
        model_of(message),
        counts != (None, None) and f"{sent} tokens in, {received} out",
        message.status != "complete" and message.status,
    )
    return [fact for fact in found if fact]


def counted(count: int, noun: str) -> str:
    """A number with its noun, such as "1 message" or "2,000 messages"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
