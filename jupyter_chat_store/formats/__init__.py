"""A module for each file format, which turns a file's content into records, or records into it.

Code that knows a format belongs here. Opening files and archives, and storing what was read, is the
job of `transfer/`.

To add an import format that is JSON or JSON Lines:

1. Write a module with the names that `Reader` describes: in `apps/` for a chat application's
   export, or in `message_lists/` for a list of messages. `message_lists/gemini.py` is a short
   example, `apps/librechat.py` one with branches, and `transcript.py` has the helpers. If a whole
   file of lines is one conversation, write a `LogReader` in `agents/` instead.
2. Add the module to `READERS` or `LOG_READERS` below, and its `NAME` to `FORMAT_NAMES`. The first
   reader that matches is used, and the later ones are broad. So make your `matches` narrow.
3. If its files can be bare lists of messages, add a check to `is_loose_message` too.
4. Add a sample to `tests/data/imports/`, where the fault tests find it, a test to `tests/formats/`,
   and a section to `docs/formats.md`.

Readers get one conversation's JSON at a time. A format that is not JSON, or that wraps its
conversations in a key other than `conversations`, also needs `transfer/reading.py` to split it. A
new file suffix goes in `_TEXT_SUFFIXES` in `transfer/sources.py`.

To add an export format, write a function here that yields the file in pieces, and add that to
`FORMATS` in `transfer/exporting.py`. It should hold only one message at a time.
"""

from collections.abc import Iterable
from typing import Protocol

from ..providers.payload import Payload
from . import chat_file, jupyter_ai_2, jupyter_ai_2_markdown, native
from .agents import claude_code, codex
from .apps import chatgpt, claude, librechat, open_webui
from .message_lists import anthropic, gemini, langchain, openai, sharegpt
from .transcript import FindFile, Reading, Transcript


class Reader(Protocol):
    """What the module of an import format defines.

    An *entry* is the JSON of one conversation. `transfer/` splits a file into entries, and passes a
    bare list of messages as `{"messages": [...]}`.
    """

    def matches(self, entry: Payload) -> bool:
        """Whether the entry is in this format."""

    def read(self, entry: Payload, find_file: FindFile) -> Reading:
        """Turn the entry into a `Transcript`.

        The same entry must always give the same ids, or importing it again would add a copy.
        Whatever has no place in a record goes to the transcript's `keep_unplaced`. `find_file`
        looks up an attached file in the same archive or folder. Raise `InvalidInputError` to skip
        the entry: its text is shown to the user as the reason.
        """


class LogReader(Protocol):
    """What the module of a format defines if a whole file of JSON Lines is one conversation."""

    def matches(self, line: Payload) -> bool:
        """Whether this line, one of a file's first, shows that the file is in this format."""

    def read(self, lines: Iterable[Payload]) -> Transcript:
        """Turn the lines into a `Transcript`. A file can be large, so keep only what is needed."""


READERS: list[Reader] = [
    *(native, chatgpt, claude, open_webui, librechat, sharegpt, jupyter_ai_2, chat_file),
    *(langchain, gemini, anthropic, openai),
]
LOG_READERS: list[LogReader] = [claude_code, codex]

FORMAT_NAMES = (
    *(".chat files", "this store's own export", chatgpt.NAME, claude.NAME, open_webui.NAME),
    *(librechat.NAME, claude_code.NAME, codex.NAME, "Jupyter AI 2's history"),
    *(jupyter_ai_2_markdown.NAME, openai.NAME, anthropic.NAME, gemini.NAME, langchain.NAME),
    sharegpt.NAME,
)
"""The formats that can be imported, as a refusal lists them."""


def reader_of(entry: Payload) -> Reader | None:
    """The reader for an entry, found by its content: ChatGPT and Claude use the same file name."""
    return next((reader for reader in READERS if reader.matches(entry)), None)


def log_reader_of(line: Payload) -> LogReader | None:
    """The reader for a whole file that has this line, if it is a line of an agent's log."""
    return next((reader for reader in LOG_READERS if reader.matches(line)), None)


def is_loose_message(item: Payload) -> bool:
    """Whether this is one message of a conversation, rather than a conversation."""
    is_listed = any(form.is_message(item) for form in (openai, langchain, gemini, jupyter_ai_2))
    return is_listed or sharegpt.is_turn(item)
