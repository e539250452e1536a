"""Reads the body of a model's HTTP response, streamed or not."""

from typing import Any

import msgspec

from ...providers.streams import StreamReader, reader_for
from ...records import JsonObject
from .framing import END, AmazonEvents, Framing, Lines, decode

_MAX_ERROR_LENGTH = 10_000


class Body:
    """Takes a response's bytes as the caller reads them, and gives the response as JSON."""

    def __init__(self, content_type: str, is_embedding: bool) -> None:
        self.stream: StreamReader | None = None
        self.error: Any = None
        """An error that the provider reported in the middle of a stream."""
        self.is_over = False
        """Whether a stream has said that nothing more will come."""
        self._is_embedding = is_embedding
        self._bytes: list[bytes] = []
        self._framing: Framing | None = None
        if "amazon.eventstream" in content_type:
            self._framing = AmazonEvents()
        elif "event-stream" in content_type or "ndjson" in content_type:
            self._framing = Lines()

    @property
    def is_streamed(self) -> bool:
        return self._framing is not None

    def feed(self, data: bytes) -> None:
        if self._framing is None:
            self._bytes.append(data)
            return
        for event in self._framing.events(data):
            self._add(event)

    def finish(self) -> None:
        """Take in the last line, if the body ended without ending that."""
        if isinstance(self._framing, Lines):
            self.feed(b"\n")

    def response(self) -> JsonObject | None:
        """The response so far, or None if nothing has arrived that can be read as one."""
        if self._framing is None:
            data, self._bytes = b"".join(self._bytes), []
            try:
                whole = _decode_embeddings(data) if self._is_embedding else decode(data)
            except (msgspec.DecodeError, ValueError):
                # Some servers send a stream without saying so in their headers.
                self._framing = Lines()
                self.feed(data + b"\n")
            else:
                if isinstance(whole, dict):
                    return whole
                # Unless it is asked for server-sent events, Gemini streams a JSON array.
                for event in whole if isinstance(whole, list) else ():
                    self._add(event)
        return self.stream.response() if self.stream else None

    def error_body(self) -> Any:
        """The body of a response with an error status: its JSON value, or else its text."""
        data = b"".join(self._bytes)
        try:
            return decode(data)
        except ValueError:
            return data[:_MAX_ERROR_LENGTH].decode(errors="replace")

    def _add(self, event: Any) -> None:
        if event is END:
            self.is_over = True
        elif not isinstance(event, dict):
            return
        elif event.get("error") or event.get("type") == "error":
            self.error, self.is_over = event, True
        elif stream := self.stream or reader_for(event):
            self.stream = stream
            stream.add(event)
            self.is_over = self.is_over or stream.is_over


def _decode_embeddings(data: bytes) -> JsonObject:
    """Parse a response without its vectors, which would take far longer than all the rest."""
    fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    vectors = ("data", "embedding", "embeddings")
    return {key: [] if key in vectors else decode(bytes(value)) for key, value in fields.items()}
