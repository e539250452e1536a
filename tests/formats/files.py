"""Reads a file as an import does, and gives short views of the result."""

import io
import json
from pathlib import PurePosixPath
from types import SimpleNamespace

from jupyter_chat_store.providers.generations import summarized
from jupyter_chat_store.records import Usage
from jupyter_chat_store.resume.context import ContextQuery, build_context
from jupyter_chat_store.transfer.reading import readings
from jupyter_chat_store.transfer.sources import Member
from tests.support import DATA

IMPORTS = DATA / "imports"


def sample(name):
    return (IMPORTS / name).read_bytes()


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def member(content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return Member(PurePosixPath("file"), len(data), lambda: io.BytesIO(data), is_asked_for=True)


def read_all(content):
    """Each transcript in a file, or the `Skipped` in its place. `content` is bytes or JSON."""
    source = SimpleNamespace(texts=[member(content)], find_file=lambda file_id: None)
    return [reading for _, reading in readings(source, lambda done, total: None)]


def read(content):
    (reading,) = read_all(content)
    return reading


def turns(transcript):
    """The role and body of each message that is not a notice."""
    return [(m.role, m.body) for m in transcript.messages if not m.notice]


def bodies(transcript, role):
    return [body for speaker, body in turns(transcript) if speaker == role]


def replies(transcript):
    return [message for message in transcript.messages if message.role == "assistant"]


def context(transcript):
    return build_context(transcript.messages, ContextQuery())


def tool_results(transcript):
    """The name of each tool that was called, with its result as a model would be given it."""
    sent = context(transcript)
    names = {c["id"]: c["function"]["name"] for m in sent for c in m.get("tool_calls", [])}
    return [(names[m["tool_call_id"]], m["content"]) for m in sent if m["role"] == "tool"]


def calls(transcript):
    return [summarized(call) for message in transcript.messages for call in message.generations]


def usage(transcript):
    """The number of model calls, and their tokens in and out."""
    total = Usage.of(calls(transcript))
    return total.calls, total.input_tokens, total.output_tokens


def attached(transcript):
    return [(record.name, opener().read()) for record, opener in transcript.files]


def ids(transcript):
    return [transcript.conversation.id, *(message.id for message in transcript.messages)]
