"""Works out, from the order of a turn's events, which reply each model call belongs to.

A call belongs to the first message that was written after the call began, unless a later message
holds the call's text. Calls that began after the last message belong to that message if it is the
model's output. Otherwise the turn showed nothing for those calls, and they go on an empty message
that only the store has.
"""

from dataclasses import dataclass, field

from ..listeners.calls import Call, Ending
from ..records import Message, Status


@dataclass(eq=False)
class Shown:
    """A message that the turn wrote."""

    message: Message
    calls_before: int
    """How many calls had begun when its text last changed."""
    streamed: bool = False
    amid: Status | None = None
    """`error` or `interrupted` if it is a notice of that, or was sent during an exception."""
    hidden: bool = False


@dataclass
class Reply:
    """A message of the turn, with the model calls and the status that were worked out for it."""

    shown: Shown
    calls: list[Call] = field(default_factory=list)
    """The calls that are stored and counted on this message."""
    main: Call | None = None
    """The call whose `generation_info` it gets. Its tokens may count on an earlier message."""
    status: Status = "complete"


def attribute(
    shown: list[Shown], calls: list[Call], ending: Ending | None
) -> tuple[list[Reply], list[Call]]:
    """Give each shown message its calls and status, and list the calls that belong to none."""
    replies = [Reply(message) for message in shown]
    unshown = []
    repeats = {call for call in calls if call.by_hand and any(map(call.repeats, calls))}
    for number, call in enumerate(calls):
        if call in repeats:
            continue
        later = [reply for reply in replies if reply.shown.calls_before > number]
        if later and call.covers_turn:
            later[-1].calls.append(call)
        elif later:
            next((r for r in later if _says(r.shown, call)), later[0]).calls.append(call)
        elif replies and shown[-1].calls_before and (call.answered or shown[-1].streamed):
            replies[-1].calls.append(call)
        else:
            unshown.append(call)
    for reply in replies:
        earlier = [call for call in calls[: reply.shown.calls_before] if call not in repeats]
        reply.main = _main_call(reply.shown, earlier)
    broke = ending != "answered" or (bool(calls) and not calls[-1].answered)
    for reply in reversed(replies):
        reply.status = _status(reply, broke, ending)
        # If the turn failed, mark its error notices and the last real reply before them.
        broke = reply.status == "error" or (broke and reply.shown.amid is not None)
    return replies, unshown


def _main_call(shown: Shown, earlier: list[Call]) -> Call | None:
    """The last call before the message, unless the message holds an earlier call's answer."""
    earlier = [call for call in earlier if not call.is_embedding] or earlier
    if not earlier:
        return None
    if shown.streamed and not earlier[-1].answered:
        return earlier[-1]
    answers = [call for call in earlier if _says(shown, call) and not call.tool_calls]
    return (answers or earlier)[-1]


def _says(shown: Shown, call: Call) -> bool:
    """Whether the message holds the call's text."""
    return bool(call.text.strip()) and call.text.strip() in shown.message.body


def _status(reply: Reply, broke: bool, ending: Ending | None) -> Status:
    """Choose a reply's status. `broke` says that the turn failed or stopped at this message."""
    shown, call = reply.shown, reply.main
    failed = call is not None and call.ending == "failed"
    if shown.hidden:
        return "error" if failed or ending == "failed" else "interrupted" if broke else "complete"
    if call and call.answered and _says(shown, call) and not call.tool_calls:
        return "complete"
    if not shown.streamed:
        cut_short = broke and call is not None and bool(call.tool_calls)
        return shown.amid or ("error" if failed else "interrupted" if cut_short else "complete")
    if call and failed and call.first_token_ms is None and reply.calls in ([], [call]):
        return "error"
    return "interrupted" if broke or (call and not call.answered) else "complete"
