"""A module for each file format, which turns a file's content into records, or records into it.

Code that knows a format belongs here. Opening files and archives, and storing what was read, is the
job of `transfer/`.

To add an import format that is JSON or JSON Lines:

1. Write a module here with the two functions that `Reader` describes. `langchain.py` is a short
   example, `claude.py` one with branches and files, and `transcript.py` has the helpers.
2. Add the module to `READERS` below. The first reader that matches is used, and the later ones are
   broad. So put yours right after `native`, and make its `matches` narrow.
3. If its files can be bare lists of messages, add a check to `is_loose_message` too.
4. Add a sample to `tests/transfer/samples.py` and to `SAMPLES` in `tests/faults/test_importers.py`,
   a test to `tests/transfer/test_import.py`, and a row to `docs/import-export.md`.

Readers get one conversation's JSON at a time. A format that is not JSON, or that wraps its
conversations in a key other than `conversations`, also needs `transfer/reading.py` to split it. A
new file suffix goes in `_TEXT_SUFFIXES` in `transfer/sources.py`.

To add an export format, write a function here that renders it, and add that to `FORMATS` in
`transfer/exporting.py`.
"""

from typing import Protocol

from ..providers import openai_messages
from ..providers.payload import Payload
from . import chat_file, jupyter_ai_2, native
from .apps import chatgpt, claude
from .message_lists import langchain, openai
from .transcript import FindFile, Reading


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
        `find_file` looks up an attached file in the same archive or folder. Raise
        `InvalidInputError` to skip the entry: its text is shown to the user as the reason.
        """


READERS: list[Reader] = [native, chatgpt, claude, jupyter_ai_2, chat_file, langchain, openai]


def reader_of(entry: Payload) -> Reader | None:
    """The reader for an entry, found by its content: ChatGPT and Claude use the same file name."""
    return next((reader for reader in READERS if reader.matches(entry)), None)


def is_loose_message(item: Payload) -> bool:
    """Whether this is one message of a conversation, rather than a conversation."""
    return any(form.is_message(item) for form in (openai_messages, langchain, jupyter_ai_2))
