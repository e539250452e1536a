"""Which of a turn's messages each model call belongs to, and how each message ended."""

import pytest

from jupyter_chat_store import Message
from jupyter_chat_store.capture.timeline import Shown, attribute
from jupyter_chat_store.listeners.calls import Call
from jupyter_chat_store.records import ToolCall


def call(text="", ending="answered", **fields):
    made = Call(None, "litellm", None, None)
    for name, value in {"text": text, "ending": ending, **fields}.items():
        setattr(made, name, value)
    return made


def shown(body, calls_before, **fields):
    return Shown(Message(role="assistant", body=body), calls_before, **fields)


def owners(messages, calls):
    """The calls of each message, and then the calls that belong to none."""
    replies, unshown = attribute(messages, calls, "answered")
    return [reply.calls for reply in replies], unshown


def statuses(messages, calls, ending="answered"):
    return [reply.status for reply in attribute(messages, calls, ending)[0]]


def test_a_call_belongs_to_the_first_message_written_after_it_began():
    calls = [call("route: maths")]
    messages = [shown("Thinking", 0), shown("4", 1), shown("Done", 1)]
    assert owners(messages, calls) == ([[], calls, []], [])


def test_a_call_belongs_to_a_later_message_that_holds_its_text():
    first, second = call("One"), call("Two")
    replies, _ = attribute([shown("Two", 2), shown("One", 2)], [first, second], "answered")
    assert [(reply.calls, reply.main) for reply in replies] == [
        ([second], second),
        ([first], first),
    ]


def test_a_call_that_covers_the_whole_turn_belongs_to_its_last_message():
    calls = [call(covers_turn=True)]
    assert owners([shown("Looking", 1), shown("Found", 1)], calls) == ([[], calls], [])


def test_a_call_that_was_heard_and_also_recorded_by_hand_counts_once():
    heard = call("A")
    assert owners([shown("A", 2)], [heard, call("A", by_hand=True)]) == ([[heard]], [])


def test_a_call_after_the_last_message_joins_it_unless_the_call_failed():
    first, title, failed = call("A"), call("A title"), call(ending="failed")
    assert owners([shown("A", 1)], [first, title, failed]) == ([[first, title]], [failed])


def test_a_reply_is_interrupted_if_the_turn_ends_on_its_tool_call():
    calls = [call("Looking", tool_calls=[ToolCall(name="f")])]
    assert statuses([shown("Looking", 1)], calls) == ["complete"]
    assert statuses([shown("Looking", 1)], calls, "cancelled") == ["interrupted"]
    # The persona caught the next call's error, so the turn itself ended well.
    assert statuses([shown("Looking", 1)], [*calls, call(ending="failed")]) == ["interrupted"]


def test_a_failure_marks_its_notice_and_the_last_stream_before_it():
    messages = [
        shown("Earlier", 0, streamed=True),
        shown("Half a", 0, streamed=True),
        shown("Error", 0, amid="error"),
    ]
    assert statuses(messages, [], "failed") == ["complete", "interrupted", "error"]


@pytest.mark.parametrize(("first_token_ms", "status"), [(None, "error"), (5, "interrupted")])
def test_a_failed_stream_is_an_error_only_if_the_model_sent_nothing(first_token_ms, status):
    calls = [call(ending="failed", first_token_ms=first_token_ms)]
    assert statuses([shown("Some text", 1, streamed=True)], calls) == [status]
