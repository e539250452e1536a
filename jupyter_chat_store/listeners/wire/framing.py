"""Cuts a stream's bytes into events. The bytes may arrive in pieces of any size."""

import base64
import importlib
import json
from collections.abc import Iterator
from typing import Any, Protocol

import msgspec

from ...jsonsafe import json_safe

END = object()
"""Stands for `[DONE]`, with which OpenAI ends a stream."""

_decode = msgspec.json.decode


class Framing(Protocol):
    def events(self, data: bytes) -> Iterator[Any]:
        """The events that these bytes complete, as JSON values."""


class Lines:
    """Server-sent events, or a JSON value on each line, as Ollama sends."""

    def __init__(self) -> None:
        self._unfinished_line: list[bytes] = []
        self._unfinished_event = b""

    def events(self, data: bytes) -> Iterator[Any]:
        lines = data.splitlines()
        rest = None if data.endswith((b"\n", b"\r")) else lines.pop()
        if lines and self._unfinished_line:
            lines[0] = b"".join((*self._unfinished_line, lines[0]))
            self._unfinished_line.clear()
        if rest:
            self._unfinished_line.append(rest)
        for line in lines:
            if line.startswith((b"data:", b"{")):
                yield from self._read(line.removeprefix(b"data:"))

    def _read(self, data: bytes) -> Iterator[Any]:
        if data.strip() == b"[DONE]":
            yield END
            return
        # An event's JSON may go on over several lines. An event that is not JSON is skipped.
        whole = self._unfinished_event + data
        for text in (whole, data) if self._unfinished_event else (data,):
            try:
                event = decode(text)
            except ValueError:
                continue
            self._unfinished_event = b""
            yield event
            return
        self._unfinished_event = whole if whole.lstrip().startswith(b"{") else b""


class AmazonEvents:
    """Bedrock's binary events, in the form that boto3 gives them: `{kind: fields}`."""

    def __init__(self) -> None:
        # Whoever reads such a stream has botocore, which signs its request too.
        self._buffer = importlib.import_module("botocore.eventstream").EventStreamBuffer()

    def events(self, data: bytes) -> Iterator[Any]:
        self._buffer.add_data(data)
        for message in self._buffer:
            kind, fields = message.headers.get(":event-type"), decode(message.payload)
            if kind is None:
                yield {"error": fields | {"type": message.headers.get(":exception-type")}}
            elif kind == "chunk":  # InvokeModel passes on the model's own events.
                yield decode(base64.b64decode(fields["bytes"]))
            else:
                yield {kind: fields}


def decode(data: bytes | str) -> Any:
    """Parse JSON as leniently as the SDKs do, which accept `NaN` and half a surrogate pair."""
    try:
        return _decode(data)
    except (msgspec.DecodeError, ValueError):
        return json_safe(json.loads(data))
