import json

import pytest

from jupyter_chat_store.transfer import reading
from tests.formats.files import (
    as_lines,
    attached,
    bodies,
    calls,
    ids,
    read,
    replies,
    sample,
    tool_results,
    turns,
    usage,
)

REPLIES = [json.loads(line) for line in sample("claude-code-replies.jsonl").splitlines()]


def line(kind, uuid, parent, **more):
    return {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s", **more}


def user(uuid, parent, content, **more):
    return line("user", uuid, parent, message={"role": "user", "content": content}, **more)


def reply(uuid, parent, content, call=None, model="claude", **more):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else [content]
    tokens = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": call or uuid, "model": model, "content": blocks, "usage": tokens}
    return line("assistant", uuid, parent, message=message, **more)


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": call_id, "input": {}}


def result(call_id):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": "done", "is_error": True}]


def log(*lines):
    return read(as_lines(lines))


def test_the_lines_of_a_reply_are_one_model_call():
    transcript = read(sample("claude-code-replies.jsonl"))
    assert tool_results(transcript) == [("Bash", "31 birds.csv"), ("Bash", "12 nests.csv")]
    assert [(m.body, m.reasoning) for m in replies(transcript)] == [
        ("", "I can count both at once."),
        ("30 birds and 11 nests.", "Each has a header line."),
    ]
    assert usage(transcript) == (2, 25_960, 150)
    assert (transcript.conversation.title, transcript.branches) == ("Counting CSV rows", [])


def test_a_rewind_is_a_branch_and_a_compaction_is_not():
    transcript = read(sample("claude-code-branches.jsonl"))
    assert bodies(transcript, "user") == [
        *("Name the plotting module.", "Make it shorter.", "Explain the name.")
    ]
    assert [m.status for m in replies(transcript)] == ["complete", "complete", "interrupted"]
    (branch,) = [read_branch() for read_branch in transcript.branches]
    assert bodies(branch, "user") == ["Name the plotting module.", "Make it longer."]
    assert calls(branch)[0].id == calls(transcript)[0].id


def test_results_that_hang_from_progress_lines_between_a_replys_lines_all_belong():
    transcript = log(
        line("progress", "p0", None),
        user("q", "p0", "Go"),
        reply("a1", "q", use("one"), call="a"),
        line("progress", "p1", "a1"),
        user("r1", "a1", result("one")),
        reply("a2", "p1", use("two"), call="a"),
        user("r2", "a2", result("two")),
        reply("b", "r2", "Done."),
        line("progress", "p2", "r1"),
    )
    assert tool_results(transcript) == [("one", "done"), ("two", "done")]
    assert (usage(transcript), transcript.branches) == ((2, 20, 2), [])


def test_only_what_the_user_typed_is_the_users():
    opened = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    picture = {"type": "image", "source": {"type": "base64", "data": "AA=="}}
    queued = {"type": "queued_command", "prompt": "And lint."}
    transcript = log(
        user("1", None, "<command-name>/model</command-name>\n<command-args></command-args>"),
        user("2", "1", "<local-command-stdout>Set</local-command-stdout>"),
        user("3", "2", [opened, {"type": "text", "text": "What is <system-reminder>?"}, picture]),
        user("4", "3", "Fix it.\n<system-reminder>Be careful.</system-reminder>"),
        user("5", "4", "<command-name>/review</command-name><command-args>12</command-args>"),
        line("attachment", "6", "5", attachment=queued),
        user("7", "6", "<task-notification>Done</task-notification>"),
        user("8", "7", "From another session", origin={"kind": "peer"}),
        reply("9", "8", "No response requested.", model="<synthetic>"),
    )
    assert turns(transcript) == [
        ("user", text)
        for text in ("What is <system-reminder>?", "Fix it.", "/review 12", "And lint.")
    ]
    assert transcript.messages[2].metadata == {"injected": [opened["text"]]}
    assert (attached(transcript), calls(transcript)) == ([("image", b"\0")], [])


def test_a_stop_before_any_reply_leaves_the_earlier_reply_complete_and_an_error_is_one():
    transcript = log(
        *(user("1", None, "One"), reply("2", "1", "Fine."), user("3", "2", "Two")),
        user("4", "3", "[Request interrupted by user]"),
        user("5", "4", "Three"),
        reply("6", "5", "API Error: 529", model="<synthetic>", isApiErrorMessage=True),
    )
    assert [m.status for m in replies(transcript)] == ["complete", "error"]
    assert bodies(transcript, "user") == ["One", "Two", "Three"]


def test_a_subagent_is_a_conversation_of_its_own_in_either_place():
    side = {"isSidechain": True, "agentId": "x"}
    subagent = [user("t", None, "Task", **side), reply("d", "t", "Done.", **side)]
    main = log(user("q", None, "Go"), *subagent, reply("a", "q", "Gone."))
    assert (turns(main), usage(main)[0]) == ([("user", "Go"), ("assistant", "Gone.")], 1)
    (inline,) = main.branches
    assert ids(inline()) == ids(log(*subagent)) == ["s:agent-x", "t", "d"]


def test_a_resumed_session_repeats_no_message_and_no_model_call():
    first = read(as_lines(REPLIES))
    assert ids(read(as_lines(REPLIES + REPLIES))) == ids(first)
    copied = read(as_lines(one | {"sessionId": "other"} for one in REPLIES))
    assert [call.id for call in calls(copied)] == [call.id for call in calls(first)]


def test_a_title_is_this_sessions_own_and_an_unknown_line_is_kept():
    unknown = {"type": "mood", "sessionId": "s"}
    lines = [{"type": "summary", "summary": "Another", "leafUuid": "z"}, user("q", None, "Go")]
    assert log(*lines).conversation.title is None
    transcript = log(*lines, unknown, {"type": "custom-title", "customTitle": "Mine"})
    assert transcript.conversation.title == "Mine"
    assert (transcript.messages[0].metadata, transcript.warnings.total()) == (
        {"unplaced": [unknown]},
        1,
    )


@pytest.mark.parametrize("torn", [b'{"type": "user", "mess', '{"text": "é'.encode()[:-1]])
def test_a_torn_or_damaged_line_costs_only_itself(torn):
    lost_parent = as_lines([user("q", None, "One")]) + b"{oops\n"
    transcript = read(lost_parent + as_lines([user("r", "lost", "Two")]) + torn)
    assert bodies(transcript, "user") == ["One", "Two"]
    assert sorted(warning[:18] for warning in transcript.warnings) == [
        "A line is not JSON",
        "The last line is i",
    ]


def test_a_log_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "LARGEST_LOG", 1000)
    assert read(as_lines(REPLIES * 5)).reason.startswith("It is a log of over")


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "sessionId": "s", "content": content}


@pytest.mark.parametrize("removal", [queue("remove"), queue("remove", "Lint too")])
@pytest.mark.parametrize("copy_at", [None, 0, 1])
def test_a_prompt_typed_while_the_agent_works_is_there_once(removal, copy_at):
    taken = [removal]
    if copy_at is not None:
        copy = {"type": "queued_command", "prompt": "Lint too"}
        taken.insert(copy_at, line("attachment", "c", "r", attachment=copy))
    transcript = log(
        *(queue("enqueue", "Test"), queue("dequeue"), user("u", None, "Test")),
        *(reply("a", "u", use("t")), queue("enqueue", "Taken back"), queue("popAll")),
        *(queue("enqueue", "Lint too"), user("r", "a", result("t")), *taken),
        reply("b", "r" if copy_at is None else "c", "Both pass"),
        user("v", "b", "Thanks"),
    )
    assert [body for _, body in turns(transcript)] == [
        *("Test", "", "done", "Lint too", "Both pass", "Thanks")
    ]
    assert not transcript.branches


def test_a_damaged_line_costs_only_itself_after_a_very_long_first_line():
    first = as_lines([user("u", None, "x" * 2**21)])
    transcript = read(first + b'{"type": "assi\n' + as_lines([reply("a", "u", "Long")]))
    assert bodies(transcript, "assistant") == ["Long"]
    assert list(transcript.warnings) == ["A line is not JSON, and was left out."]
