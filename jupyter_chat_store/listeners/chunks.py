"""Makes a `Call` from the chunks of a stream that the user reads, for `chat.stream()`."""

from typing import Any

from ..errors import InvalidInputError
from ..providers import langchain
from ..providers.responses import payload_of, source_of
from ..providers.streams import StreamReader, reader_for
from ..records import Source
from . import heard
from .calls import Call


class Assembly:
    """Collects one stream, from LangChain or from any API that `providers/streams/` can read."""

    def __init__(self) -> None:
        self._source: Source | None = None
        self._reader: StreamReader | None = None
        self._langchain_sum: Any = None

    def add(self, chunk: Any) -> str:
        """Take in the next chunk, and return the text that it adds."""
        source = source_of(chunk)
        if source == "langchain":
            earlier = self._langchain_sum
            self._langchain_sum = chunk if earlier is None else earlier + chunk
            text = langchain.content(chunk)[0]
        else:
            text = self._add_event(chunk)
        self._source = source
        return text

    def call(self) -> Call | None:
        """The call that the chunks so far describe, or None if there has been no chunk."""
        if self._source is None:
            return None
        call = Call(None, self._source, None, None)
        if self._reader:
            response = self._reader.response()
            call.library_id = response.get("id") if self._source == "litellm" else None
            call.read(response)
        else:
            call.read(self._langchain_sum)
        _share_id_if_abandoned(call)
        return call

    def _add_event(self, chunk: object) -> str:
        event = payload_of(chunk)
        refusal = InvalidInputError(
            "Expected text, or a chunk from OpenAI, Anthropic, Gemini, Ollama, Bedrock, LiteLLM "
            f"or LangChain, not {type(chunk).__name__}."
        )
        reader = isinstance(event, dict) and (self._reader or reader_for(event))
        if not reader:
            raise refusal
        try:
            text = reader.add(event)
        except (AttributeError, LookupError, TypeError) as error:
            raise refusal from error
        self._reader = reader
        return text


def _share_id_if_abandoned(call: Call) -> None:
    """If `call` is only the start of a stream that was heard, give it the same generation id."""
    response_id = call.generation().response_id
    if not (call.text or response_id):
        return
    for stream, generation_id in heard.latest_streams():
        on_wire = Call(None, "other", None, None)
        on_wire.hear(stream.response())
        is_same_response = response_id in (None, on_wire.generation().response_id)
        if is_same_response and on_wire.text.startswith(call.text):
            if not stream.is_whole or on_wire.text != call.text:
                call.same_as = generation_id
                # The HTTP client may have read on to the token counts.
                call.wire = on_wire.wire if stream.is_whole else None
            return
