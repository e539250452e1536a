"""Follows each recorded call of this process, and writes it to the spool when it ends.

This code runs inside the user's calls, on their threads. It raises no exception, and takes no lock
that two calls share, so a forked child can go on recording.
"""

import atexit
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from ..client.store import FLUSHERS
from ..credentials.redaction import mask_secrets, redact
from ..ids import new_id
from ..jsonsafe import json_safe, safe_text
from ..listeners.calls import Call
from ..listeners.messages import reply_of
from ..listeners.registry import start_listening
from ..listeners.relay import RelayedCall
from ..records import Cell, Conversation, Message
from ..spool.entries import Entry
from ..spool.writer import WRITER
from .origin import Process, Route
from .program import only_imported_before_recording
from .prompts import Prompt, Prompts

# Seconds to wait for a call's result. LiteLLM reports a reply a moment after returning it.
GRACE = 2.0
# Seconds after which a call is stored unfinished, since a library may never report its end.
LONGEST_CALL = 1800.0
# Until one of these has been imported, the process is taken to have called no model.
_MODEL_CLIENTS = (
    *("openai", "anthropic", "google.genai", "ollama", "botocore", "litellm", "langchain_core"),
    *("httpx", "requests", "aiohttp", "dspy", "transformers", "llama_cpp"),
    "httpcore2",  # This package imports httpx2 itself, which imports this for its first client.
)

log = logging.getLogger("jupyter_chat_store")


@dataclass
class Destination:
    """The conversation that a recorder's calls go to. See `Entry` for the fields."""

    conversation: Conversation
    follows_file: bool = False
    relabels: bool = False
    keep_history: bool = False


@dataclass
class _Followed:
    """A call that has started, and what has been spooled of it."""

    destination: Destination
    route: Route
    prompt: Prompt
    cell: Cell | None
    started_ns: int = field(default_factory=time.time_ns)
    spooled: Entry | None = None
    was_waited_for: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)


class Spooler:
    """The one object in a process that all of its recorders hand their calls to."""

    def __init__(self) -> None:
        self.users: set[object] = set()
        """The extension, if it is loaded, and the `recording()` blocks that are open."""
        self.cell_id: str | None = None
        """The notebook's cell that ran last."""
        self.show: Callable[[str], None] = log.warning
        """Shows the user a warning."""
        self._process: Process | None = None
        self._prompts = Prompts()
        self._followed: WeakKeyDictionary[Call, _Followed] = WeakKeyDictionary()
        # Listeners refer to calls weakly, so this keeps each call until it has been fully reported.
        self._open: dict[Call, _Followed] = {}
        self._next_sweep = 0.0
        self._said: set[str] = set()

    def listen(self, user: object) -> None:
        """Attach the listeners for `user`, who must later leave `users`."""
        was_off = not self.users
        self.users.add(user)
        with self._harmless():
            is_first = self._process is None
            could_call = was_off and any(name in sys.modules for name in _MODEL_CLIENTS)
            if could_call and not (is_first and only_imported_before_recording()):
                self.missed()
            if self._process is None:
                self._process = Process()
                FLUSHERS.add(self.flush)
                atexit.register(self._at_exit)
                if hasattr(os, "register_at_fork"):
                    os.register_at_fork(after_in_child=self._forget_calls)
            start_listening(log, on_wire=self._process.route().listen_on_wire)

    def missed(self) -> None:
        """Note that a call may have gone unheard, so that history is no longer trusted."""
        self._prompts.may_have_missed_calls = True

    def started(self, call: Call, destination: Destination, cell_id: str | None) -> None:
        """Begin to follow a call, unless the server doesn't record this notebook."""
        with self._harmless():
            assert self._process
            route = self._process.route()
            if route.refusal:
                self._prompts.withhold(call.prompt)
                self._warn_once(f"Calls are not recorded. {route.refusal}")
                return
            prompt = self._prompts.select(
                call.prompt, destination.conversation.id, keep_history=destination.keep_history
            )
            cell = Cell(id=cell_id) if cell_id else None
            self._followed[call] = self._open[call] = _Followed(destination, route, prompt, cell)
        if time.monotonic() > self._next_sweep:
            self.sweep()

    def withheld(self, call: Call) -> None:
        """Note that a call is off the record, so that no later call brings its messages in."""
        with self._harmless():
            self._prompts.withhold(call.prompt)

    def changed(self, call: Call) -> None:
        """Spool a call if it has ended, even if it has been spooled before."""
        if call.ending or call.stream_ended:
            self._spool(call)
        if not call.is_open:
            self._open.pop(call, None)

    def interrupt(self, since_ns: int) -> None:
        """Spool the unfinished calls that began after a time. LiteLLM reports no interrupt."""
        for call, followed in self._open.copy().items():
            if followed.started_ns >= since_ns and call.ending is None:
                if call.is_on_the_wire:  # It may go on, in a thread or in a later cell.
                    self._spool(call)
                else:
                    call.ending = "cancelled"
                    self.changed(call)

    def sweep(self, older_than: float = LONGEST_CALL) -> None:
        """Spool the calls whose ends no library has reported: read streams, and old calls."""
        self._next_sweep = time.monotonic() + GRACE
        for call, followed in self._open.copy().items():
            if time.time_ns() - followed.started_ns >= older_than * 1e9:
                self._spool(call)
                self._open.pop(call, None)
            elif call.ending or call.stream_ended:
                self.changed(call)

    def spool_streams(self, destination: Destination) -> None:
        """Spool the text so far of the streams that a cell or a block has left unfinished.

        If a stream is read on later, its full reply supersedes this.
        """
        for call, followed in self._open.copy().items():
            if followed.destination is destination and call.first_token_ms is not None:
                self._spool(call)
        self.sweep()

    def flush(self, seconds: float = GRACE) -> None:
        """Give LiteLLM a moment to report the calls that it has answered, and spool them.

        A report may never come, so no call is waited for twice.
        """
        due = []
        for call, followed in self._open.copy().items():
            if _report_is_due(call) and not followed.was_waited_for:
                followed.was_waited_for = True
                due.append(call)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and any(map(_report_is_due, due)):
            time.sleep(0.01)
        self.sweep()

    def _at_exit(self) -> None:
        self.flush(0.5)  # Jupyter gives an exiting kernel only seconds.
        self.sweep(older_than=0)

    def _forget_calls(self) -> None:
        """In a forked child, leave the calls in progress to the parent."""
        self._followed, self._open = WeakKeyDictionary(), {}

    def _spool(self, call: Call) -> None:
        if (followed := self._followed.get(call)) is None:
            return
        with self._harmless(), followed.lock:
            entry = self._entry(call, followed)
            if earlier := followed.spooled:
                kept = earlier.reply
                entry.reply = replace(entry.reply, id=kept.id, created_at=kept.created_at)
                entry.reply.updated_at = kept.updated_at
                if entry.reply == kept:
                    return
                entry.revision = earlier.revision + 1
            WRITER.write(followed.route.folder, entry, followed.started_ns)
            followed.spooled, followed.destination.relabels = entry, False

    def _entry(self, call: Call, followed: _Followed) -> Entry:
        destination, prompt = followed.destination, followed.prompt
        reply = call.reply() if isinstance(call, RelayedCall) else reply_of(call)
        self._prompts.answered(prompt, reply, destination.conversation.id)
        reply.reply_to = prompt.reply_to
        if prompt.omitted:
            reply.metadata = reply.metadata | {"omitted_history": prompt.omitted}
        for message in (*prompt.system, *prompt.history, *prompt.question, reply):
            _mask(message, call.secrets)
            message.cell = followed.cell
        return Entry(
            origin=followed.route.origin,
            conversation=destination.conversation,
            follows_file=destination.follows_file,
            relabels=destination.relabels,
            system=None if call.is_embedding else prompt.system,
            history=prompt.history,
            question=prompt.question,
            reply=reply,
        )

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        """Turn any failure into a warning."""
        try:
            yield
        except OSError as error:
            self._warn_once(
                f"Calls are not recorded while the spool can't be written: {error.strerror}. "
                "Run `jupyter chat-store doctor`."
            )
        except Exception as error:
            self._warn_once(f"A call was not recorded ({type(error).__name__}).")

    def _warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.show(f"jupyter_chat_store: {text}")


SPOOLER = Spooler()
NOTEBOOK = Destination(Conversation(id=new_id(), source="kernel"), follows_file=True)
"""The notebook's conversation. If the notebook is unknown, this process has one of its own."""


class SpoolingRecorder:
    """A `Recorder` that spools its calls for one conversation."""

    wants_tool_results = False

    def __init__(self, destination: Destination, cell_id: str | None) -> None:
        self.destination = destination
        self.cell_id = cell_id

    def current(self) -> "SpoolingRecorder | None":
        return self

    def call_started(self, call: Call) -> None:
        SPOOLER.started(call, self.destination, self.cell_id)

    def call_changed(self, call: Call) -> None:
        SPOOLER.changed(call)

    def tool_returned(self, call_id: str, result: Any) -> None:
        """Do nothing: a tool's result is stored with the next call, whose prompt has it."""


def _report_is_due(call: Call) -> bool:
    """Whether LiteLLM may be about to report a call, while this thread waits."""
    if call.litellm_thread == threading.get_ident():
        return False
    if call.ending:
        return call.awaits_litellm
    return call.source == "litellm" and not call.is_on_the_wire


def _mask(message: Message, secrets: list[str]) -> None:
    """Mask the credentials in a message's text, reasoning and tool calls."""
    message.body = mask_secrets(safe_text(message.body), secrets)
    message.reasoning = message.reasoning and mask_secrets(safe_text(message.reasoning), secrets)
    for call in message.tool_calls:
        call.arguments = redact(json_safe(call.arguments), secrets)
        call.result = redact(call.result, secrets)
