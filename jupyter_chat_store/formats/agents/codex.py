"""Imports the rollouts that Codex keeps under `~/.codex/sessions`.

A rollout's `response_item` lines are items of OpenAI's Responses API. Its `event_msg` lines repeat
those for the screen, and add the token counts and what the user stopped or took back.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...ids import fit_id
from ...providers.openai_messages import UnknownRoleError, read_message
from ...providers.payload import Payload
from ...records import Generation, Message, now
from ..parts import keep_parts
from ..transcript import (
    Transcript,
    conversation_from,
    digest,
    paragraphs,
    rest_of,
    time_of,
    with_branches,
)
from .codex_usage import Meter
from .injected import notice, split_injected

SOURCE = "codex"
NAME = "Codex rollouts"

_LINE_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
# These lines and items hold Codex's own state, or something encrypted.
_BOOKKEEPING = (
    *("state", "world_state", "inter_agent_communication_metadata", "ghost_snapshot"),
    *("compaction", "compaction_summary", "context_compaction"),
)
_INJECTED = re.compile(
    r"environment_context|skill|user_shell_command|turn_aborted|user_action|recommended_plugins"
    r"|(user|apps|skills|plugins)_instructions|subagent_notification|hook_prompt|goal_context"
    r"|codex_\w+"
)
_INJECTED_START = re.compile(r"\s*# AGENTS\.md instructions\b")
_AROUND_IMAGE = re.compile(r"</?image\b[^<>]*>")
# The editor extension puts the open files before the prompt, and then this heading.
_REQUEST_HEADING = "## My request for Codex:"
# The events that can report a failed turn, and where each has the error's text.
_ERROR_PATHS = {"error": "message", "task_complete": "error.message"}
_SESSION_FIELDS = (
    *("cwd", "originator", "cli_version", "source", "model_provider", "git", "forked_from_id"),
)


def matches(line: Payload) -> bool:
    return (line.text("type") in _LINE_TYPES and bool(line.object("payload"))) or _is_old_head(line)


def _is_old_head(line: Payload) -> bool:
    """Until September 2025, a rollout was such a line and then bare items."""
    keys = set(line.value) if isinstance(line.value, dict) else set()
    return {"id", "timestamp", "instructions"} <= keys <= {"id", "timestamp", "instructions", "git"}


def read(lines: Iterable[Payload]) -> Transcript:
    rollout = _Rollout()
    for line in lines:
        rollout.add(line)
    return rollout.finish()


class _Rollout:
    """Reads a rollout line by line, into a tree of messages. A rollback starts a branch."""

    def __init__(self) -> None:
        self._all = Transcript(conversation_from(SOURCE, SOURCE))
        """Has the messages of every branch, with their files."""
        self._session: Payload | None = None
        self._path: list[Message] = []
        self._parents: dict[str, str | None] = {"": None}
        self._reply: Message | None = None
        """The reply that further items belong to, until something shows that its call is over."""
        self._meter = Meter()
        self._model: str | None = None
        self._first_session_id = ""
        """The session that this one was forked from, or else this one."""
        self._time = now()

    def add(self, line: Payload) -> None:
        self._time = time_of(line.get("timestamp")) or self._time
        kind, payload = line.text("type", "record_type"), Payload(line.object("payload"))
        if kind == "session_meta" or _is_old_head(line):
            self._start(payload if kind else line)
        elif self._session is None:
            self._start(Payload({"id": digest(line.value)}))
            self.add(line)
        elif kind == "turn_context":
            self._model = payload.text("model") or self._model
        elif kind == "token_usage_record" or payload.get("type") == "token_count":
            self._count(payload)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "compacted":
            self._add_summary(payload.text("message") or "The conversation was compacted.")
        elif kind == "response_item" or "payload" not in line:
            self._add_item(payload if kind == "response_item" else line)
        elif kind not in _BOOKKEEPING:
            self._keep_unplaced(f"A line of type `{kind}`", line)

    def finish(self) -> Transcript:
        if self._reply and not (self._reply.body or self._reply.tool_calls):
            self._reply.status = "interrupted"
        by_id = {message.id: message for message in self._all.messages}

        def read_path(path: Iterable[str]) -> Transcript:
            ids = dict.fromkeys(filter(None, path))
            files = [file for file in self._all.files if file[0].message_id in ids]
            branch = replace(self._all, messages=[], files=files)
            for key in ids:
                branch.add_unless_blank(by_id[key])
            return branch

        shown = self._path[-1].id if self._path else ""
        return with_branches(self._parents, shown, lambda key: None, read_path, has_usage=True)

    def _start(self, session: Payload) -> None:
        """A fork has its own `session_meta`, and then replays the rollout that it came from."""
        self._first_session_id = session.text("forked_from_id", "id") or self._first_session_id
        if self._session is None:
            self._session = session
            self._all.conversation = conversation_from(
                SOURCE,
                session.text("id") or digest(session.value),
                created_at=self._time,
                metadata={key: session.get(key) for key in _SESSION_FIELDS if session.get(key)},
            )

    def _append(self, message: Message) -> Message:
        message.id = fit_id(f"{self._all.conversation.id}-{len(self._parents)}")
        message.created_at = self._time
        self._parents[message.id] = self._path[-1].id if self._path else ""
        self._path.append(message)
        self._all.messages.append(message)
        self._reply = message if message.role == "assistant" else None
        return message

    def _add_item(self, item: Payload) -> None:
        kind = item.text("type", "record_type")
        if kind in _BOOKKEEPING:
            return
        if not isinstance(item.value, dict):
            self._keep_unplaced("A line that is not an object", item)
            return
        if kind == "agent_message":  # From another agent, such as a subagent's report.
            texts = [part.text("text") or "" for part in item.items("content")]
            self._append(notice("", texts, self._time))
            return
        injected: list[str] = []
        if (item.text("role") or "").strip().lower() == "user":
            item, injected = _without_injected(item)
        elif "content" in Payload(item.get("output")):  # As some releases wrote a tool's result.
            item = Payload(item.value | {"output": item.get("output.content")})
        try:
            # A search has no id. Without one, its call would get another at each import.
            parsed = read_message(
                Payload({"id": f"item-{len(self._parents)}"} | rest_of(item.value))
            )
        except UnknownRoleError:
            self._keep_unplaced("An item without a known `role`", item)
            return
        message, parts = parsed.message, parsed.other_parts
        if message.role == "assistant":
            if kind not in ("message", "reasoning", None) and not message.tool_calls:
                self._keep_unplaced(f"An item of type `{kind}`", item)
                return
            message = self._extend_reply(message)
            if picture := kind == "image_generation_call" and item.text("result"):
                parts = [{"type": "image", "data": picture, "mime_type": "image/png"}]
        elif message.role == "system" or (injected and not (message.body or parts)):
            message = self._append(notice("", [*injected, message.body], self._time))
        else:
            message.metadata = {"injected": injected} if injected else {}
            if tools := item.get("tools"):  # The result of a search for tools.
                message.metadata["tools"] = tools
            self._append(message)
        keep_parts(self._all, message, parts)

    def _extend_reply(self, more: Message) -> Message:
        """One model call gives several items: its reasoning, its text and its tool calls."""
        reply = self._reply or self._append(Message(role="assistant"))
        reply.body = paragraphs([reply.body, more.body])
        reply.reasoning = paragraphs([reply.reasoning, more.reasoning]) or None
        reply.tool_calls += more.tool_calls
        return reply

    def _count(self, payload: Payload) -> None:
        """Give a call's tokens to its reply. Older releases wrote them before the reply's items."""
        if (count := self._meter.read(payload)) is None:
            return
        reply = self._latest_reply()
        if reply is None or reply.generations:
            reply = self._append(Message(role="assistant"))
        else:
            self._reply = None
        call = Generation(
            id=digest(self._calling_session(), count.key),
            created_at=self._time,
            provider=self._session.text("model_provider") if self._session else None,
            model=self._model,
        )
        reply.generations = [count.fill(call)]

    def _calling_session(self) -> str:
        """The id under which the latest call counts, in every rollout that has the call.

        A subagent that is no fork can still replay its parent's calls, with their original times.
        """
        session = self._session or Payload(None)
        parent = session.text("parent_thread_id", "source.subagent.thread_spawn.parent_thread_id")
        start = time_of(session.get("timestamp")) or self._all.conversation.created_at
        is_fork = self._first_session_id != session.text("id")
        return parent if parent and self._time < start and not is_fork else self._first_session_id

    def _add_event(self, event: Payload) -> None:
        kind = event.text("type")
        if kind == "turn_aborted":
            if reply := self._latest_reply():
                reply.status = "interrupted"
            self._reply = None
        elif kind in _ERROR_PATHS and (error := event.text(_ERROR_PATHS[kind])):
            self._append(Message(role="assistant", body=error, status="error"))
            self._reply = None
        elif kind == "thread_rolled_back":
            turns = event.count("num_turns") or 0
            while turns and self._path:
                turns -= self._path.pop().role == "user"
            self._reply = None

    def _add_summary(self, text: str) -> None:
        """The call that wrote the summary has a count, but no items to fill its reply."""
        if self._reply and self._all.is_blank(self._reply):
            self._reply.body, self._reply.notice = text, True
            self._reply = None
        else:
            self._append(notice("", [text], self._time))

    def _latest_reply(self) -> Message | None:
        """The last reply to the last prompt, if it has one."""
        said = (m for m in reversed(self._path) if m.role in ("user", "assistant"))
        latest = next(said, None)
        return latest if latest and latest.role == "assistant" else None

    def _keep_unplaced(self, what: str, value: Payload) -> None:
        self._all.keep_unplaced(
            self._path[-1] if self._path else self._all.conversation, what, value.value
        )


def _without_injected(item: Payload) -> tuple[Payload, list[str]]:
    """A user's message with only what the user gave, and the texts that Codex added to it."""
    parts, injected = [], []
    for part in item.items("content") or [Payload({"text": item.text("content") or ""})]:
        text = part.get("text")
        if not isinstance(text, str):
            parts.append(part.value)
        elif _INJECTED_START.match(text):
            injected.append(text)
        elif not _AROUND_IMAGE.fullmatch(text):
            typed, around = split_injected(text, _INJECTED)
            context, heading, request = typed.partition(_REQUEST_HEADING)
            if heading and (not context or context.lstrip().startswith("# ")):
                typed, around = request.strip(), around + [context.strip()] * bool(context)
            parts.append(typed)
            injected += around
    return Payload(item.value | {"content": parts}), injected
