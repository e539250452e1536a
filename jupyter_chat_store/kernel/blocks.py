"""`recording()` and `paused()`, with which a user says where a block's model calls go."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..credentials.redaction import mask_secrets, redact
from ..ids import new_id
from ..listeners.calls import Call, Recorder, current_recorder
from ..records import Conversation
from ..validation import parse
from . import persona_magic, threads
from .spooling import SPOOLER, Destination, SpoolingRecorder


@dataclass(frozen=True)
class Recording:
    """What `with recording() as ...` gives.

    Attributes:
        id: The id of the conversation that the calls go to.
    """

    id: str


class _Recording(SpoolingRecorder, threads.Block):
    pass


class _Pause(threads.Block):
    """Hears calls only so as to know their messages again, if a later call resends them."""

    wants_tool_results = False

    def current(self) -> "_Pause":
        return self

    def call_started(self, call: Call) -> None:
        SPOOLER.withheld(call)

    def call_changed(self, call: Call) -> None: ...
    def tool_returned(self, call_id: str, result: Any) -> None: ...


@contextmanager
def recording(
    id: str | None = None,
    *,
    title: str | None = None,
    tags: Sequence[str] = (),
    metadata: Mapping[str, Any] | None = None,
    keep_history: bool = False,
) -> Iterator[Recording]:
    """Record the model calls of a `with` block in one conversation.

    It needs neither `%load_ext` nor a server. It covers the tasks and threads that the block
    starts, and the jobs that it gives a `ThreadPoolExecutor`::

        with recording("batch-7", title="Prompt v2", tags=["eval"]) as batch:
            client.chat.completions.create(model="gpt-4o", messages=messages)
        connect().get(batch.id)

    Args:
        id: The conversation's id. The first call makes the conversation, if it doesn't exist. By
            default, the block has a new conversation.
        title: The conversation's title.
        tags: Labels to add to the conversation.
        metadata: Any JSON of your own, to add to the conversation's.
        keep_history: Whether to store the earlier messages in a prompt, such as few-shot examples,
            even if they may have been said while nothing was recording.

    Yields:
        A `Recording`, which has the conversation's `id`.

    Raises:
        InvalidInputError: An argument has a wrong value.
    """
    fields = {"title": title, "tags": tags, "metadata": {} if metadata is None else metadata}
    conversation = parse(
        {"id": new_id() if id is None else id, "source": "recording", **fields}, Conversation
    )
    conversation.title = conversation.title and mask_secrets(conversation.title)
    conversation.tags = [mask_secrets(tag) for tag in conversation.tags]
    conversation.metadata = redact(conversation.metadata)
    destination = Destination(conversation, relabels=True, keep_history=keep_history)
    block, began = _Recording(destination, SPOOLER.cell_id), time.time_ns()
    SPOOLER.listen(block)
    persona_magic.watch()
    try:
        with _entered(block):
            yield Recording(conversation.id)
    except KeyboardInterrupt:
        SPOOLER.interrupt(began)
        raise
    finally:
        SPOOLER.users.discard(block)
        SPOOLER.spool_streams(destination)


@contextmanager
def paused() -> Iterator[None]:
    """Record none of the model calls of a `with` block.

    It covers tasks and threads as `recording()` does. What the block's calls said is not stored
    later either, when a recorded call sends it as history.
    """
    SPOOLER.missed()  # The block may call a model that no listener hears.
    with _entered(_Pause()):
        yield


@contextmanager
def _entered(block: Recorder) -> Iterator[None]:
    threads.follow_blocks()
    outer = current_recorder.get()
    current_recorder.set(block)
    try:
        yield
    finally:
        # `reset` would raise if the block ends in another context, as it can in a generator.
        current_recorder.set(outer)
