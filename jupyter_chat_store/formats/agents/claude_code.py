"""Imports the transcripts that Claude Code keeps under `~/.claude/projects`.

Each line names its parent, so the lines form a tree. Most forks in it come from tools that ran side
by side, and only a fork at a prompt is a real branch. So the lines are first grouped into *turns*,
each a prompt with all that descends from it up to the next prompt, and the turns are the tree.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from ...ids import fit_id
from ...providers.anthropic_messages import read_message
from ...providers.payload import Payload
from ...records import Author, Conversation, JsonObject, Message, now
from ..message_lists.anthropic import call_id, generation_of
from ..parts import keep_parts
from ..transcript import Transcript, conversation_from, time_of, with_branches
from .claude_code_queue import with_queued_prompts
from .injected import notice, split_injected

SOURCE = "claude-code"
NAME = "Claude Code transcripts"

# The lines that give a title, with the key of each. The first kind that a file has wins.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
# The other lines that are not speech.
_BOOKKEEPING = (
    *("system", "progress", "attachment", "queue-operation", "last-prompt", "tag", "pr-link"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "saved_hook_context"),
    *("agent-name", "agent-color", "agent-setting", "mode", "permission-mode", "worktree-state"),
    *("content-replacement", "task-summary", "bridge-session", *_TITLES),
)
# The fields that are kept of each line. The others, such as `toolUseResult`, can be very large.
_KEPT = (
    *("type", "uuid", "timestamp", "message", "requestId", "origin", "sessionId", "agentId"),
    *("isMeta", "isCompactSummary", "isApiErrorMessage", "cwd", "gitBranch", "version"),
)
_INJECTED = re.compile(
    r"system-reminder|ide_\w+|local-command-\w+|bash-std(out|err)|task-notification"
    r"|user-prompt-submit-hook|teammate-message"
)
_COMMAND = re.compile(r"command-(name|message|args|contents)|bash-input")
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*\]")
_NO_MODEL = "<synthetic>"


def matches(line: Payload) -> bool:
    """Whether a line shows that its file is a transcript. The first lines need not be speech."""
    kind = line.text("type")
    if kind in _BOOKKEEPING and any(key in line for key in ("sessionId", "leafUuid", "snapshot")):
        return True
    return kind is not None and "sessionId" in line and "parentUuid" in line


def read(lines: Iterable[Payload]) -> Transcript:
    thread = main = _Thread()
    titles: dict[tuple[str, str | None], str | None] = {}
    subagents: dict[str, _Thread] = {}
    subagent_of: dict[str | None, str] = {}
    for number, line in enumerate(with_queued_prompts(lines)):
        kind, uuid = line.text("type") or "", line.text("uuid") or f"line-{number}"
        if kind in _TITLES:
            titles[kind, line.text("leafUuid")] = line.text(_TITLES[kind])
        if line.get("isSidechain") is True:
            name = line.text("agentId") or subagent_of.get(line.text("parentUuid")) or uuid
            subagent_of[uuid] = name
            thread = subagents.setdefault(name, _Thread(agent=name))
        elif "parentUuid" in line or "isQueued" in line:
            thread = main
        thread.add(uuid, line)
    # A subagent's file has no main thread. A subagent that never answered only repeats its task.
    shown = main if main.first_line else next(iter(subagents.values()), main)
    others = [one for one in subagents.values() if one.has_reply and one is not shown]
    # A file can begin with the summaries of other sessions.
    own = {kind: text for (kind, leaf), text in titles.items() if leaf is None or leaf in main}
    transcript = shown.read(next((own[kind] for kind in _TITLES if own.get(kind)), None))
    transcript.branches += [partial(other.read, None) for other in others]
    for other in others:
        transcript.count_hidden(other.read(None))
    return transcript


@dataclass
class _Turn:
    parent: str | None
    lines: list[int] = field(default_factory=list)
    """The positions of its lines in the thread."""


@dataclass
class _Thread:
    """The lines of the main agent or of one subagent, grouped into turns."""

    agent: str | None = None
    has_reply: bool = False
    first_line: Payload | None = None
    """The first line of speech."""
    _lines: list[Payload] = field(default_factory=list)
    """The lines of speech, and any lines of an unknown type."""
    _turns: dict[str, _Turn] = field(default_factory=lambda: {"": _Turn(None)})
    """By the id of each turn's prompt. The turn "" is for what comes before any prompt."""
    _turn_of: dict[str | None, str] = field(default_factory=dict)
    _latest_turn: str = ""

    def __contains__(self, uuid: str) -> bool:
        return uuid in self._turn_of

    def add(self, uuid: str, line: Payload) -> None:
        if uuid in self:
            return  # A resumed session repeats lines.
        parent = line.text("parentUuid", "logicalParentUuid")
        # A line whose parent was lost goes on from the line before it.
        is_root = parent is None and "parentUuid" in line and line.get("subtype") is None
        turn = "" if is_root else self._turn_of.get(parent, self._latest_turn)
        said = _speech(uuid, line)
        # No line descends from a prompt that only the queue recorded, so it begins no turn.
        if said and _is_prompt(said) and "isQueued" not in line:
            self._turns[uuid], turn = _Turn(turn), uuid
        self._turn_of[uuid] = self._latest_turn = turn
        if said:
            self.first_line = self.first_line or said
            self.has_reply |= said.get("type") == "assistant"
        if said or line.text("type") not in _BOOKKEEPING:
            self._turns[turn].lines.append(len(self._lines))
            self._lines.append(said or line)

    def read(self, title: str | None) -> Transcript:
        def read_path(path: Iterable[str]) -> Transcript:
            positions = sorted(at for key in path for at in self._turns[key].lines)
            transcript = Transcript(self._conversation(title))
            _add_lines(transcript, [self._lines[at] for at in positions])
            for message in transcript.messages if self.agent else ():
                if message.role == "user":
                    message.author = Author(name="Claude Code")
            return transcript

        parents = {key: turn.parent for key, turn in self._turns.items()}
        # After a rewind, the newest prompt is the one that the user sees.
        return with_branches(
            parents, list(parents)[-1], lambda key: None, read_path, has_usage=True
        )

    def _conversation(self, title: str | None) -> Conversation:
        """A resumed session that repeats the first one's lines gets the first one's id."""
        first = self.first_line or Payload({})
        session = first.text("sessionId", "uuid") or ""
        fields = ("sessionId", "agentId", "cwd", "gitBranch", "version")
        return conversation_from(
            SOURCE,
            f"{session}:agent-{self.agent}" if self.agent else session,
            title=title,
            created_at=time_of(first.get("timestamp")) or now(),
            metadata={key: value for key in fields if (value := first.text(key))},
        )


def _speech(uuid: str, line: Payload) -> Payload | None:
    """What is needed of a line of speech, or None if it is another kind of line."""
    kept = {key: line.get(key) for key in _KEPT if key in line} | {"uuid": uuid}
    if line.get("attachment.type") == "queued_command":
        # The user typed this while the agent was working.
        prompt = {"type": "user", "message": {"content": line.get("attachment.prompt")}}
        flags = {key: line.get(f"attachment.{key}") for key in ("isMeta", "origin")}
        return Payload(kept | prompt | flags)
    return Payload(kept) if line.text("type") in ("user", "assistant") else None


def _is_prompt(line: Payload) -> bool:
    if line.get("type") != "user" or _is_from_agent(line):
        return False
    blocks = _blocks(line)
    if any(block.get("type") == "tool_result" for block in blocks):
        return False
    return any(
        block.get("type") != "text" or _typed(block.text("text") or "")[0] for block in blocks
    )


def _is_from_agent(line: Payload) -> bool:
    """Whether the whole of a user line was written by Claude Code."""
    is_foreign = line.text("origin.kind") not in (None, "human")
    return bool(line.get("isMeta") or line.get("isCompactSummary") or is_foreign)


def _blocks(line: Payload) -> list[Payload]:
    content = line.get("message.content")
    listed = content if isinstance(content, list) else [content] if content else []
    return [Payload({"type": "text", "text": b} if isinstance(b, str) else b) for b in listed]


def _typed(text: str) -> tuple[str, list[str]]:
    """What the user typed, and the texts that Claude Code put around it."""
    if _INTERRUPTION.fullmatch(text.strip()):
        return "", []
    typed, injected = split_injected(text, _INJECTED)
    rest, elements = split_injected(typed, _COMMAND)
    inner = {e[1 : e.index(">")]: e[e.index(">") + 1 : e.rindex("<")].strip() for e in elements}
    if "bash-input" in inner:
        typed = f"!{inner['bash-input']} {rest}".strip()
    elif name := inner.get("command-name"):
        words = ("/" + name.removeprefix("/"), inner.get("command-args"), rest)
        typed = " ".join(filter(None, words))
    return typed, injected


def _add_lines(transcript: Transcript, lines: list[Payload]) -> None:
    """Add the messages in one branch's lines."""
    # A reply has a line for each block, and tools' results can come between those lines.
    replies: dict[str | None, list[Payload]] = {}
    for line in lines:
        if line.get("type") == "assistant":
            replies.setdefault(line.text("message.id", "uuid"), []).append(line)
    for line in lines:
        if line.get("type") == "user":
            _add_user_line(transcript, line)
        elif line.get("type") != "assistant":
            owner = transcript.messages[-1] if transcript.messages else transcript.conversation
            transcript.keep_unplaced(owner, f"A line of type `{line.text('type')}`", line.value)
        elif reply := replies.pop(line.text("message.id", "uuid"), None):
            _add_reply(transcript, reply, ends_file=reply[-1] is lines[-1])


def _add_reply(transcript: Transcript, lines: list[Payload], ends_file: bool) -> None:
    first, last = lines[0], lines[-1]
    blocks = [block.value for line in lines for block in _blocks(line)]
    (parsed,) = read_message(Payload({"role": "assistant", "content": blocks}))
    message = parsed.message
    message.id, message.body = fit_id(first.text("uuid") or ""), message.body.strip("\n")
    message.created_at = time_of(first.get("timestamp")) or transcript.latest_time
    message.metadata = parsed.other_fields
    keep_parts(transcript, message, parsed.other_parts)
    if last.get("isApiErrorMessage"):
        message.status = "error"
    elif last.get("message.model") == _NO_MODEL:
        message.role, message.notice = "system", True
    if last.get("message.model") != _NO_MODEL:
        # Every line repeats the call's usage, whose output grows from line to line.
        response: JsonObject = {}
        for line in lines:
            response |= {k: v for k, v in line.object("message").items() if v is not None}
        call = generation_of(response)
        call.id = call_id(response.get("id") or message.id, first.get("timestamp"))
        call.created_at, call.request_id = message.created_at, last.text("requestId")
        message.generations = [call]
        # Some releases never write a stop reason, so its absence alone proves nothing.
        says_something = message.body.strip() or message.tool_calls
        if not says_something and (call.finish_reason is None or ends_file):
            message.status = "interrupted"
    transcript.add_unless_blank(message)


def _add_user_line(transcript: Transcript, line: Payload) -> None:
    """Add the tools' results in a line, and then its prompt or its notice."""
    line_id = fit_id(line.text("uuid") or "")
    time = time_of(line.get("timestamp")) or transcript.latest_time
    blocks, injected, is_stop = [], [], False
    for block in _blocks(line):
        if block.get("type") != "text":
            blocks.append(block.value)
            continue
        text = block.text("text") or ""
        is_stop |= bool(_INTERRUPTION.fullmatch(text.strip()))
        typed, around = ("", [text]) if _is_from_agent(line) else _typed(text)
        blocks.append(typed)
        injected += around
    for number, parsed in enumerate(read_message(Payload({"role": "user", "content": blocks})), 1):
        message = parsed.message
        is_typed = message.body or (parsed.other_parts and not _is_from_agent(line))
        if message.role == "user" and not is_typed:
            message, injected = notice(line_id, injected, time), []
        message.id = line_id if number == 1 else fit_id(f"{line_id}-{number}")
        message.created_at, message.metadata = time, parsed.other_fields
        if injected:
            message.metadata["injected"], injected = injected, []
        if is_stop:
            _mark_stopped(transcript.messages)
        _mark_local_command(transcript.messages, message)
        keep_parts(transcript, message, parsed.other_parts)
        transcript.add_unless_blank(message)


def _mark_stopped(messages: list[Message]) -> None:
    """Mark the reply that the user stopped, unless the last prompt has no reply yet."""
    for message in reversed(messages):
        if message.role == "assistant" and message.status == "complete":
            message.status = "interrupted"
        if message.role in ("user", "assistant"):
            return


def _mark_local_command(messages: list[Message], following: Message) -> None:
    """A command such as `/model` is no prompt. Only the output that follows it shows that."""
    is_output = following.notice and following.body.startswith(("<local-command-std", "<bash-std"))
    for command in messages[-1:] if is_output else ():
        if command.role == "user" and command.body.startswith(("/", "!")):
            command.role, command.notice = "system", True
