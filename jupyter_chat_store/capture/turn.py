"""A turn: one persona's work on one prompt, with the messages it writes and the calls it makes.

The result of a model call can arrive on any thread, and even after the turn has ended. So a turn
reports the outcomes of its replies again whenever it learns more.
"""

import asyncio
import sys
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

import msgspec

from ..credentials.redaction import redact
from ..jsonsafe import json_safe
from ..listeners.calls import Call, Ending
from ..listeners.steps import step_of
from ..providers.generations import generation_info
from ..records import Author, JsonObject, Message, Status, Step, ToolCall
from ..store import Outcome
from .timeline import Reply, Shown, attribute

# After a turn has ended, it waits this many seconds from its last event for a call's result.
GRACE = 2.0
# It waits up to this long if the task that made the call is still running.
LONGEST_WAIT = 600.0

Report = Callable[[Message, Outcome, bool], None]
"""Receives a reply as it was last seen, the reply's outcome, and whether the turn is over."""


class Turn:
    """Gathers a turn's messages and model calls. It is the `Recorder` that listeners report to."""

    wants_tool_results = True

    def __init__(
        self,
        author: Author,
        prompt_id: str | None,
        report: Report,
        kept_open: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self.author = author
        self.prompt_id = prompt_id
        self.ending: Ending | None = None
        self.successor: Callable[[], Turn | None] = lambda: None
        """Gives the persona's newer turn, which gets the calls of tasks that outlive this turn."""
        self._report = report
        self._kept_open = kept_open
        self._loop = asyncio.get_running_loop()
        self._already_handling = sys.exception()
        self._calls: list[Call] = []
        self._account: Call | None = None
        self._callers: dict[Call, asyncio.Task[Any]] = {}
        self._shown: dict[str, Shown] = {}
        self._results: dict[str, dict[int, Any]] = {}
        self._tool_calls: dict[tuple[Call, str], ToolCall] = {}
        self._steps: dict[Call, Step] = {}
        self._reported: dict[str, tuple[Outcome, bool]] = {}
        self._infos_given: list[JsonObject] = []
        self._calls_when_reported = 0
        self._last_activity = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._hold: ExitStack | None = None

    @property
    def secrets(self) -> list[str]:
        """The API keys that this turn's calls have used, to be masked wherever they appear."""
        return list({secret for call in self._calls for secret in call.secrets})

    def current(self) -> "Turn":
        """The turn that should get a new call: this one, or its successor if this one has ended."""
        return (self.ending and self.successor()) or self

    def call_started(self, call: Call) -> None:
        with suppress(RuntimeError):  # On a thread without a loop.
            if task := asyncio.current_task():
                self._callers[call] = task
        self._calls.append(call)

    def call_changed(self, call: Call) -> None:
        with suppress(RuntimeError):  # The server has stopped.
            self._loop.call_soon_threadsafe(self._learned)

    def tool_returned(self, call_id: str, result: Any) -> None:
        """Note a tool's result, together with how many model calls had begun by then.

        The id alone can't match a result to its tool call: providers reuse ids, and the call itself
        may be reported later than its result.
        """
        if self._calls:
            seen = self._results.setdefault(call_id, {})
            seen[len(self._calls)] = result
            if len(seen) == 1:
                self.call_changed(self._calls[-1])

    @property
    def message_ids(self) -> Collection[str]:
        return self._shown.keys()

    @property
    def is_recent(self) -> bool:
        """Whether the turn is running or has just ended.

        An agent's last messages can arrive a moment after it has answered the prompt.
        """
        return self.ending is None or time.monotonic() - self._last_activity < GRACE

    @property
    def has_calls(self) -> bool:
        return bool(self._calls)

    @property
    def showed_tool_calls(self) -> bool:
        return any(shown.message.tool_calls for shown in self._shown.values())

    def used(self, report: JsonObject) -> None:
        """Take the usage that the persona reports for the whole turn, unless we heard its calls."""
        if not self._calls:
            self._account = Call(self, "other", None, None)
            self._account.covers_turn = True
            for shown in self._shown.values():
                shown.calls_before = 1
        if self._account:
            self._account.read(report)
            self._account.finish()

    def showed(self, message: Message) -> bool:
        """Note a message that this turn added or changed, and say whether it is streaming."""
        shown = self._shown.get(message.id)
        if shown is None:
            shown = self._shown[message.id] = Shown(message, len(self._calls))
            shown.streamed = message.status == "streaming" or not (
                message.body or message.mime_model
            )
            if message.status == "error":
                shown.amid = "error"
            elif (error := self._handling()) is not None:
                shown.amid = "error" if isinstance(error, Exception) else "interrupted"
        elif message.body != shown.message.body:
            shown.message, shown.calls_before, shown.streamed = message, len(self._calls), True
        else:
            shown.message = message
            return False
        if shown.streamed:
            self._reported.pop(message.id, None)
        if self.ending:
            self._learned()
        return shown.streamed

    def report_progress(self) -> None:
        """Report the calls that have begun, so that a reply names its model even after a crash.

        Call this once a streaming message has been queued for the store.
        """
        if self.ending is None and len(self._calls) > self._calls_when_reported:
            self._calls_when_reported = len(self._calls)
            self._publish()

    def is_still_on(self, message: Message) -> bool:
        """Whether a new chunk can simply replace the text of `message`.

        That is so if it is the object that the turn last noted, and the turn has neither ended nor
        begun another model call since.
        """
        shown = self._shown.get(message.id)
        if shown is None or shown.message is not message:
            return False
        return self.ending is None and shown.calls_before == len(self._calls)

    def end(self, stopped: bool = False) -> None:
        """End the turn.

        Call this in the persona's own task, while any exception is still propagating, so that the
        turn can tell how it ended.
        """
        error = self._handling()
        failure: Ending = "failed" if isinstance(error, Exception) else "cancelled"
        self.ending = failure if error is not None or stopped else "answered"
        self._learned()

    def abandon(self) -> None:
        """Report the turn as it stands, without waiting to hear any more."""
        self.ending = self.ending or "cancelled"
        self._conclude()

    def _handling(self) -> BaseException | None:
        """The exception that is being handled now, unless it already was when the turn began."""
        error = sys.exception()
        return None if error is self._already_handling else error

    def _learned(self) -> None:
        """React to news of a call or a message: report now, or soon if the turn has ended."""
        if self.ending is None:
            self._publish()
            return
        if self._hold is None:
            self._hold = ExitStack()
            self._hold.enter_context(self._kept_open())
        self._last_activity = time.monotonic()
        waits = self.ending != "cancelled" and (
            any(call.is_open for call in self._calls) or self._may_show_more()
        )
        # Even with nothing to wait for, let the loop run once: the host has yet to post its message
        # about any exception.
        self._conclude_in(GRACE if waits else 0)

    def _may_show_more(self) -> bool:
        """Whether a running task may still write a message for a call that has none yet."""
        if self._account and not self._shown:
            return True
        answered_for = max((shown.calls_before for shown in self._shown.values()), default=0)
        return any(self._is_running(call) for call in self._calls[answered_for:])

    def _is_running(self, call: Call) -> bool:
        task = self._callers.get(call)
        return task is not None and not task.done() and task is not asyncio.current_task()

    def _conclude_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, self._conclude_unless_busy)

    def _conclude_unless_busy(self) -> None:
        busy = any(call.ending is None and self._is_running(call) for call in self._calls)
        if busy and time.monotonic() - self._last_activity < LONGEST_WAIT:
            self._conclude_in(GRACE)
        else:
            self._conclude()

    def _conclude(self) -> None:
        if self._timer:
            self._timer.cancel()
        hold, self._hold = self._hold or ExitStack(), None
        with hold:
            self._publish()

    def _publish(self) -> None:
        """Report each reply whose outcome has changed since it was last reported."""
        over = self.ending is not None
        calls = list(self._calls)
        replies, unshown = attribute(list(self._shown.values()), calls, self.ending)
        if unshown and over:
            empty = Message(role="assistant", author=self.author, reply_to=self.prompt_id)
            self._shown[empty.id] = Shown(empty, len(calls), hidden=True)
            replies, _ = attribute(list(self._shown.values()), calls, self.ending)
        for reply in replies:
            outcome = self._outcome(reply, over)
            if (over or outcome.generations) and self._reported.get(outcome.message_id) != (
                outcome,
                over,
            ):
                self._reported[outcome.message_id] = (outcome, over)
                self._report(reply.shown.message, outcome, over)

    def _outcome(self, reply: Reply, over: bool) -> Outcome:
        shown = reply.shown
        calls = [call for call in reply.calls if over or call.ending]
        replying = [call for call in calls if not call.is_embedding]
        # Of a call that is still running, only what its request says is reported.
        ended = set(calls)
        running = [call.asked for call in reply.calls if shown.streamed and call not in ended]
        main = reply.main if reply.main and (over or reply.main.ending) else None
        info = generation_info(main.generation()) if main else {}
        own = shown.message.metadata.get("generation_info")
        if own is not None and own not in self._infos_given:
            info = {}
        if info and info not in self._infos_given:
            self._infos_given.append(info)
        unfinished: Status = "streaming" if shown.streamed else "complete"
        return Outcome(
            message_id=shown.message.id,
            status=reply.status if over else unfinished,
            generations=[call.generation() for call in calls] + running if self._calls else None,
            tool_calls=[
                self._with_result(call, tool) for call in calls for tool in call.tool_calls
            ],
            steps=[self._step_of(call) for call in replying if call.ending == "answered"],
            generation_info=info or None,
            reply_to=self.prompt_id,
            unseen=shown.message if shown.hidden else None,
        )

    def _step_of(self, call: Call) -> Step:
        """The call's step, cached as in `_with_result`."""
        if call not in self._steps:
            self._steps[call] = step_of(call)
        return self._steps[call]

    def _with_result(self, call: Call, tool: ToolCall) -> ToolCall:
        """The tool call with its result, and without credentials.

        The answer is cached, because a long turn reports often, and on the event loop.
        """
        done = self._tool_calls.get((call, tool.id))
        if done is None or done.result is None:
            seen = self._results.get(tool.id, {}).copy()
            result = next((seen[n] for n in seen if n > self._calls.index(call)), None)
            done = self._tool_calls[call, tool.id] = msgspec.structs.replace(
                tool,
                arguments=done.arguments
                if done
                else redact(json_safe(tool.arguments), call.secrets),
                result=redact(json_safe(result), call.secrets),
            )
        return done
