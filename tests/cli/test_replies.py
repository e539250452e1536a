import csv
import io
import json
import os
import re
import sys

import pytest

from jupyter_chat_store.cli import replies
from jupyter_chat_store.store import ChatStore
from tests.cli.running import command_line

pytestmark = pytest.mark.sqlite

CODE = "Like so:\n\n    print('数据')\n"
FORMULA = " \t=1+1 \x1b]0;owned\x07"


@pytest.fixture
def cli(jp_environ, db_url, db_path, capsys, monkeypatch):
    run = command_line(capsys, monkeypatch)
    files = f"--ChatStore.attachments_url={db_path.parent / 'files'}"
    return lambda *words, **more: run(*words, f"--ChatStore.db_url={db_url}", files, **more)


def user(body, **fields):
    return {"id": body, "role": "user", "body": body} | fields


def assistant(body, **fields):
    return {"id": body, "role": "assistant", "body": body} | fields


def examples(cli, *words):
    lines = cli("replies", "--format", "openai", *words).splitlines()
    return [json.loads(line) for line in lines]


def outline(example):
    """Each message's text or role, in brackets if it is not to be learnt from."""
    texts = ((m["content"] or m["role"], m.get("weight")) for m in example["messages"])
    return " ".join(f"({text})" if weight == 0 else text for text, weight in texts)


async def test_every_format_has_the_same_replies_and_keeps_text_harmless(store, cli, monkeypatch):
    monkeypatch.setattr(replies, "_PAGE", 2)
    call = {"model": "m", "cost_usd": 0.5, "parameters": {"top_p": 1}, "finish_reason": "length"}
    for number, body in enumerate([CODE, FORMULA, "Three"], 1):
        time = f"2026-01-0{number}T00:00:00Z"
        reply = assistant(body, id=f"a{number}", created_at=time, generations=[call][: number % 2])
        await store.add_messages("c", [user(f"q{number}"), reply])
    await store.set_feedback("c", "a2", {"rating": -1, "comment": "@wrong"})

    rows = [json.loads(line) for line in cli("replies", "--format", "jsonl").splitlines()]
    assert [(row["prompt"], row["reply"]) for row in rows] == [
        ("q3", "Three"),
        ("q2", FORMULA),
        ("q1", CODE),
    ]
    assert cli("replies", "--json") == rows
    assert cli("replies", "--json", "--finish-reason=length", "--limit=1") == rows[:1]
    assert cli("replies", "--json", "--rating", "-1") == rows[1:2]
    assert cli("replies", "--json", "--tag", "none") == []
    as_csv, table = cli("replies", "--format", "csv"), cli("replies", "--limit", "2")
    _, rated, first = csv.DictReader(io.StringIO(as_csv))
    assert (first["reply"], first["parameters"], first["rating"]) == (CODE, '{"top_p": 1}', "")
    assert first["created_at"] == "2026-01-01T00:00:00Z"
    assert (rated["reply"][:7], rated["comment"], rated["rating"]) == ("' \t=1+1", "'@wrong", "-1")
    assert re.search(r"m +0.5000 +- +q3 +Three.* down +q2 .*There are more", table, re.S)
    assert not re.search("[\x1b\x07]", as_csv + table + cli("replies", "--format", "openai"))
    assert "--limit" in cli("replies", "--limit", "0", status=1)
    assert "`since`" in cli("replies", "--since", "soon", status=1)


async def test_an_example_ends_with_its_reply_and_teaches_only_that(store, cli, monkeypatch):
    tool = {"id": "t", "name": "weigh", "arguments": {}}
    await store.add_messages(
        "c",
        [
            {"role": "system", "body": "Rules"},
            *(user("q1"), assistant("a1")),
            *(user("q2"), assistant("", id="calls", tool_calls=[tool])),
            *({"role": "tool", "tool_call_id": "t", "body": "5kg"}, assistant("a2")),
            *(user("q3"), assistant("half", status="interrupted"), assistant("", id="blank")),
        ],
    )
    await store.create_conversation({"id": "busy", "tags": ["busy"]})
    await store.add_messages(
        "busy",
        [
            *(user("x"), user("y"), assistant("ax", reply_to="x"), assistant("ay", reply_to="y")),
            assistant("other", reply_to="y", author={"name": "Other"}),
            *(user("gone"), assistant("orphan")),
        ],
    )
    await store.delete_message("busy", "gone")
    await store.set_feedback("c", "a2", {"rating": 1})
    read, all_messages = [], ChatStore.all_messages
    monkeypatch.setattr(
        ChatStore,
        "all_messages",
        lambda self, id_, **more: read.append(id_) or all_messages(self, id_, **more),
    )
    assert [outline(example) for example in examples(cli)] == [
        "x ax",
        "x y ay",
        "x y other",
        "Rules q1 a1",
        "Rules q1 (a1) q2 assistant",
        "Rules q1 (a1) q2 (assistant) 5kg a2",
    ]
    assert read == ["busy", "c"]
    (liked,) = examples(cli, "--rating", "1")
    assert liked["messages"][4]["tool_calls"][0]["function"]["name"] == "weigh"
    (short,) = examples(cli, "--rating", "1", "--context", "exchange")
    assert outline(short) == "Rules q2 (assistant) 5kg a2"


@pytest.mark.parametrize("source", ["kernel", "recording"])
async def test_a_recorded_call_has_only_its_own_prompts_for_context(store, cli, source):
    await store.create_conversation({"id": "batch", "source": source})
    for number, rules in enumerate([["Old", "rules"], [], ["New"], [""]]):
        system = [{"role": "system", "body": text} for text in rules]
        await store.add_messages("batch", [*system, user(f"q{number}"), assistant(f"a{number}")])
    assert [outline(example) for example in examples(cli)] == [
        "Old rules q0 a0",
        "Old rules q1 a1",
        "New q2 a2",
        "q3 a3",
    ]
    assert outline(examples(cli, "--context=conversation")[1]) == "Old rules q0 (a0) q1 a1"


def test_an_imported_example_keeps_its_form(cli, tmp_path):
    said = [
        {"role": "developer", "content": "Rules"},
        {"role": "user", "content": [{"type": "text", "text": "q1"}]},
        {"role": "assistant", "content": "a1"},
        {"role": "user", "content": "q2"},
        {"role": "assistant", "content": "a2"},
    ]
    line = {"messages": said, "tools": [{"type": "function", "function": {"name": "weigh"}}]}
    (tmp_path / "set.jsonl").write_text(json.dumps(line))
    cli("import", str(tmp_path / "set.jsonl"))
    assert examples(cli) == [
        line | {"messages": said[:3]},
        line | {"messages": [*said[:2], said[2] | {"weight": 0}, *said[3:]]},
    ]


async def test_a_reply_that_asks_for_a_tool_keeps_its_call_and_its_own_result(store, cli):
    """Two recorded tool loops take turns, and their provider gives every call the same id."""
    call = {"id": "t", "name": "weigh", "arguments": {}}
    asks = {"tool_calls": [call], "generations": [{"finish_reason": "tool_calls"}]}
    result = {"role": "tool", "tool_call_id": "t"}
    in_steps = {"tool_calls": [call], "steps": [{"text": "Step", "tool_call_ids": ["t"]}]}
    await store.create_conversation({"id": "batch", "source": "recording"})
    await store.add_messages(
        "batch",
        [
            *(user("q1"), assistant("", id="calls", reply_to="q1", **asks)),
            *(user("q2"), assistant("Wait", reply_to="q2", **asks)),
            *(result | {"body": "1kg"}, assistant("a1", reply_to="q1")),
            *(result | {"body": "2kg"}, assistant("a2", reply_to="q2")),
            *(user("q3"), assistant("Step", **in_steps)),
            *(user("q4"), assistant("Done", tool_calls=[call])),  # An agent's whole turn.
        ],
    )
    assert [(outline(e), "tool_calls" in e["messages"][-1]) for e in examples(cli)] == [
        ("q1 assistant", True),
        ("q2 Wait", True),
        ("q1 (assistant) 1kg a1", False),
        ("q2 (Wait) 2kg a2", False),
        ("q3 Step", True),
        ("q4 Done", False),
    ]


async def test_an_example_has_the_prompt_that_its_reply_answered(store, cli):
    await store.add_messages(
        "c",
        [
            *({"role": "system", "body": "Old"}, user("q1"), assistant("a1")),
            *({"id": "new", "role": "system", "body": "New"}, user("q2"), assistant("a2")),
            *(user("q3"), assistant("a3"), user("q4"), assistant("more", reply_to="a3")),
        ],
    )
    await store.delete_message("c", "new")
    await store.delete_message("c", "a2")
    assert [outline(example) for example in examples(cli, "--context=exchange")] == [
        "Old q1 a1",
        "q3 a3",
        "q3 (a3) more",
    ]


@pytest.mark.parametrize("context", ["conversation", "exchange"])
def test_an_imported_reply_with_nothing_to_learn_gives_no_example(cli, tmp_path, context):
    said = []
    for reply in ({"content": "bad", "weight": 0}, {"content": ""}, {"content": "good"}):
        said += [{"role": "user", "content": "q"}, {"role": "assistant"} | reply]
    (tmp_path / "set.jsonl").write_text(json.dumps({"messages": said}))
    cli("import", str(tmp_path / "set.jsonl"))
    assert [e["messages"][-1] for e in examples(cli, "--context", context)] == said[-1:]


@pytest.mark.parametrize("kind", ["table", "csv"])
async def test_a_closed_pipe_ends_the_command_quietly(store, cli, monkeypatch, kind):
    await store.add_messages("c", [user("q"), assistant("a")])
    reader, writer = os.pipe()
    os.close(reader)
    # Closing flushes, as Python does when it exits, and must not fail either.
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        cli("replies", "--format", kind)
