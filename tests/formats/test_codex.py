import json

import pytest

from tests.formats.files import (
    as_lines,
    attached,
    bodies,
    calls,
    read,
    replies,
    sample,
    tool_results,
    turns,
    usage,
)

ROLLOUT = [json.loads(line) for line in sample("codex-rollout.jsonl").splitlines()]


def line(kind, **payload):
    return {"timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload}


def item(kind, **fields):
    return line("response_item", type=kind, **fields)


def said(role, *parts):
    content = [{"type": "input_text", "text": p} if isinstance(p, str) else p for p in parts]
    return item("message", role=role, content=content)


def tokens(sent):
    return {"input_tokens": sent, "output_tokens": 1}


def count(last, total):
    info = {"last_token_usage": tokens(last), "total_token_usage": tokens(total)}
    return line("event_msg", type="token_count", info=info)


def rollout(*lines):
    return read(as_lines([line("session_meta", id="s"), *lines]))


def test_a_rollout_says_everything_once():
    transcript = read(sample("codex-rollout.jsonl"))
    assert bodies(transcript, "user") == ["Do the tests pass?"]
    assert [(m.body, m.reasoning) for m in replies(transcript)] == [
        ("", "**Running the tests**"),
        ("Yes, all eight pass.", None),
    ]
    assert tool_results(transcript) == [("shell_command", "Exit code: 0\nOutput:\n8 passed")]
    assert usage(transcript) == (2, 6150, 100)
    assert [(c.model, c.cached_input_tokens) for c in calls(transcript)] == [
        ("gpt-5.2-codex", 2000),
        ("gpt-5.2-codex", 2900),
    ]


@pytest.mark.parametrize("order", ["1co2a", "c1oa2", "co1a2", "c1ro1aR2"])
def test_each_count_goes_to_its_reply_wherever_a_release_writes_it(order):
    lines = {
        "c": item("custom_tool_call", call_id="t", name="patch", input="*** Begin"),
        "o": item("custom_tool_call_output", call_id="t", output=[{"text": "ok"}]),
        "a": said("assistant", "Done."),
        "1": count(10, 10),
        "2": count(20, 30),
        "r": line("token_usage_record", response_id="r1", usage=tokens(10)),
        "R": line("token_usage_record", response_id="r2", usage=tokens(20)),
    }
    transcript = rollout(said("user", "Go"), *map(lines.get, order))
    assert [[c.input_tokens for c in m.generations] for m in replies(transcript)] == [[10], [20]]
    assert tool_results(transcript) == [("patch", "ok")]


def test_a_fork_shares_the_calls_that_it_replays_and_another_session_does_not():
    def call_ids(lines):
        return {call.id for call in calls(read(as_lines(lines)))}

    later = [one | {"timestamp": "2026-02-02T00:00:00Z"} for one in ROLLOUT]
    fork = line("session_meta", id="fork", forked_from_id=ROLLOUT[0]["payload"]["id"])
    assert call_ids([fork, *later]) == call_ids([fork, *later[1:]]) == call_ids(ROLLOUT)
    assert call_ids([line("session_meta", id="other"), *later[1:]]).isdisjoint(call_ids(ROLLOUT))


def test_only_what_the_user_typed_is_the_users():
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AA=="}
    transcript = rollout(
        said("developer", "<permissions instructions>Ask.</permissions instructions>"),
        said("user", "# AGENTS.md instructions for /p\n\nTest.", "<skill>\nPlot\n</skill>"),
        said("user", "<image name=[Image #1]>", picture, "</image>", "What is <skill>?"),
        said("user", "# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\nFix it.\n"),
    )
    assert turns(transcript) == [("user", "What is <skill>?"), ("user", "Fix it.")]
    assert attached(transcript) == [("input_image", b"\0")]


def test_a_stop_a_rollback_and_a_compaction():
    transcript = rollout(
        *(said("user", "One"), said("assistant", "Cut"), line("event_msg", type="turn_aborted")),
        said("user", "<turn_aborted>Stopped.</turn_aborted>"),
        *(said("user", "Two"), said("assistant", "Regretted"), count(5, 5)),
        line("event_msg", type="thread_rolled_back", num_turns=1),
        *(said("user", "Three"), said("assistant", "Kept"), count(6, 11), count(7, 18)),
        line("compacted", message="Summary"),
    )
    assert [body for _, body in turns(transcript)] == ["One", "Cut", "Three", "Kept"]
    assert (replies(transcript)[0].status, usage(transcript)) == ("interrupted", (2, 13, 2))
    assert [turns(branch())[-1][1] for branch in transcript.branches] == ["Regretted"]
    assert transcript.messages[-1].body == "Summary"


def test_an_early_rollout_has_bare_items():
    head = {"id": "s", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
    items = [
        said("user", "Go"),
        item("local_shell_call", call_id="t", action={"command": ["ls"]}),
        item("function_call_output", call_id="t", output={"content": "a.py", "success": True}),
    ]
    transcript = read(as_lines([head, {"record_type": "state"}, *(i["payload"] for i in items)]))
    assert (transcript.conversation.source, transcript.warnings) == ("codex", {})
    assert tool_results(transcript) == [("local_shell_call", "a.py")]


def test_unknown_lines_and_items_are_kept_with_a_warning():
    transcript = rollout(said("user", "Go"), item("dream"), line("mood", is_good=True))
    assert [one["type"] for one in transcript.messages[0].metadata["unplaced"]] == ["dream", "mood"]
    assert transcript.warnings.total() == 2


def test_a_subagent_shares_only_the_calls_that_it_replays_from_before_its_start():
    turn = [said("user", "Q"), said("assistant", "A"), count(10, 10)]
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s"}}}

    def call_of(name, start):
        head = line("session_meta", id=name, source=source) | {"timestamp": start}
        return calls(read(as_lines([head, *turn])))[0].id

    (parents,) = calls(rollout(*turn))
    assert call_of("replays", "2026-01-02T00:00:00Z") == parents.id
    assert call_of("fresh", "2025-12-31T00:00:00Z") != parents.id


def test_a_message_from_another_agent_is_a_notice():
    parts = [{"type": "input_text", "text": "Checked"}, {"type": "encrypted_content"}]
    transcript = rollout(item("agent_message", author="/root/check", content=parts))
    assert [(m.body, m.notice) for m in transcript.messages] == [("Checked", True)]
    assert not transcript.warnings
