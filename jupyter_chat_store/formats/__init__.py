"""A module for each file format: bytes to records, and back."""

from typing import Protocol

from ..providers import openai_messages
from ..providers.payload import Payload
from . import chat_file, chatgpt, claude, jupyter_ai_2, langchain, native, openai
from .transcript import FindFile, Reading


class Reader(Protocol):
    def matches(self, entry: Payload) -> bool: ...

    def read(self, entry: Payload, find_file: FindFile) -> Reading: ...


READERS: list[Reader] = [native, chatgpt, claude, jupyter_ai_2, chat_file, langchain, openai]


def reader_of(entry: Payload) -> Reader | None:
    """By shape: ChatGPT and Claude give their files the same name."""
    return next((reader for reader in READERS if reader.matches(entry)), None)


def is_loose_message(item: Payload) -> bool:
    """Whether this is one message of a conversation, rather than a conversation."""
    return any(form.is_message(item) for form in (openai_messages, langchain, jupyter_ai_2))
