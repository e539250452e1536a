"""Remembers the responses that were heard on the wire, so that each call is counted once.

A user may hand us a response that has been recorded already, through `chat.record()`,
`chat.stream()` or `record_generation`. The store counts a generation's id only once, so both
records must get the same id. The provider's id for the response can't serve: some servers send
none, and some repeat theirs.
"""

import threading
from collections import OrderedDict, deque

from ..providers.streams import StreamReader
from ..records import Generation

_MAX_REMEMBERED = 100_000
_MAX_STREAMS = 16

_ids_by_fingerprint: OrderedDict[int, list[str]] = OrderedDict()
_streams: deque[tuple[StreamReader, str]] = deque(maxlen=_MAX_STREAMS)
_lock = threading.RLock()


def remember(generation: Generation, text: str, shared_id: str | None) -> None:
    """Note a call that was heard, the text of its reply, and its `Call.shared_id`."""
    with _lock:
        ids = _ids_by_fingerprint.setdefault(_fingerprint(generation, text), [])
        ids.append(shared_id or generation.id)
        if len(_ids_by_fingerprint) > _MAX_REMEMBERED:
            _ids_by_fingerprint.popitem(last=False)


def id_when_heard(generation: Generation, text: str) -> str | None:
    """The id that the same response got when it was heard, or None if it was not heard."""
    with _lock:
        ids = _ids_by_fingerprint.get(_fingerprint(generation, text), [])
        # Several calls may have had the same answer. Each is then matched once.
        return ids.pop() if len(ids) > 1 else next(iter(ids), None)


def remember_stream(stream: StreamReader, generation_id: str) -> None:
    """Note a stream that has begun. If its user stops reading, its fingerprint won't match."""
    with _lock:
        _streams.appendleft((stream, generation_id))


def latest_streams() -> list[tuple[StreamReader, str]]:
    """The latest streams, each with its generation's id, newest first."""
    with _lock:
        return list(_streams)


def _fingerprint(generation: Generation, text: str) -> int:
    # A library may keep the token counts from its caller, so they serve only where there is no id.
    return hash(
        (generation.response_id or (generation.input_tokens, generation.output_tokens), text)
    )
