import json
import re

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

from jupyter_chat_store.transfer.reading import is_training_set
from tests.formats.files import (
    as_lines,
    attached,
    bodies,
    ids,
    member,
    read,
    read_all,
    replies,
    sample,
    tool_results,
    turns,
    usage,
)

HI = {"role": "user", "content": "Hi"}


def test_anthropic_messages():
    transcript = read(sample("anthropic-messages.json"))
    assert turns(transcript)[:3] == [
        ("system", "You run a seed library."),
        ("user", "Do we have these beans?"),
        ("assistant", "Let me look."),
    ]
    assert [role for role, _ in turns(transcript)[3:]] == ["tool", "assistant"]
    assert replies(transcript)[0].reasoning.startswith("They look like runner beans")
    assert tool_results(transcript) == [("stock", "14 packets")]
    assert [record.mime_type for record, _ in transcript.files] == ["image/png"]


def test_a_whole_anthropic_response_with_its_own_tools_and_results_in_any_order():
    def result(call_id):
        return {"type": "tool_result", "tool_use_id": call_id, "content": [{"text": call_id}]}

    blocks = [
        {"type": "redacted_thinking", "data": "x"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": "found"},
        *({"type": "text", "text": text} for text in ("It is ", "cited.")),
        *({"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ab"),
    ]
    tokens = {"input_tokens": 2, "cache_read_input_tokens": 3, "output_tokens": 4}
    response = {"role": "assistant", "content": blocks, "stop_reason": "tool_use", "usage": tokens}
    document = {"type": "document", "title": "a.txt", "source": {"type": "text", "data": "Text"}}
    answer = [result("b"), result("a"), {"type": "text", "text": "Go on."}, document]
    transcript = read([HI, response, {"role": "user", "content": answer}])
    assert tool_results(transcript) == [("web_search", "found"), ("a", "a"), ("b", "b")]
    assert bodies(transcript, "assistant") + bodies(transcript, "user") == [
        *("It is cited.", "Hi", "Go on.")
    ]
    assert (usage(transcript), attached(transcript)) == ((1, 5, 4), [("a.txt", b"Text")])
    assert transcript.warnings == {}


def test_gemini_contents():
    transcript = read(sample("gemini-contents.json"))
    assert turns(transcript)[:2] == [
        ("system", "You run a bike workshop."),
        ("user", "Is a 28 mm tyre in stock?"),
    ]
    assert [(m.body, m.reasoning) for m in replies(transcript)] == [
        ("", "The stock tool will know."),
        ("Yes, there are six.", None),
    ]
    assert tool_results(transcript) == [("stock", "6 on the shelf")]


def test_a_streamed_gemini_history_as_python_writes_it():
    def turn(role, *parts):
        unused = dict.fromkeys(("text", "thought", "function_call", "inline_data"))
        return {"role": role, "parts": [unused | part for part in parts] or None}

    asked = [{"function_call": {"name": "f", "args": {"n": n}, "id": None}} for n in (1, 2)]
    answers = [{"function_response": {"name": "f", "response": {"n": n}}} for n in (1, 2)]
    transcript = read(
        [
            turn("user", {"text": "Hi"}, {"inline_data": {"data": "-_8=", "mime_type": "a/b"}}),
            *(turn("model", *asked), turn("user", *answers)),
            *(turn("model", {"text": "Hel"}), turn("model", {"text": "lo"}), turn("model")),
        ]
    )
    assert tool_results(transcript) == [("f", '{"n": 1}'), ("f", '{"n": 2}')]
    assert bodies(transcript, "assistant") == ["", "Hello"]
    assert (attached(transcript), transcript.warnings) == ([("attachment", b"\xfb\xff")], {})


def test_sharegpt_as_an_array_and_as_lines():
    examples = json.loads(sample("sharegpt.json"))
    fathom, metres = read_all(examples)
    assert [role for role, _ in turns(fathom)] == ["system", "user", "assistant"]
    assert turns(metres)[0] == ("system", "Use the tools.")
    assert tool_results(metres) == [("convert", '{"metres": 5.49}')]
    assert [ids(one) for one in read_all(as_lines(examples))] == [ids(fathom), ids(metres)]
    assert ids(read(examples[1])) == ids(metres)


def test_sharegpt_with_thinking_and_calls_side_by_side():
    listed = [
        {"from": "function_call", "value": '<think>Both.</think>[{"name": "a"}, {"name": "b"}]'},
        {"from": "observation", "value": '["1", "2"]'},
    ]
    transcript = read({"conversations": [{"from": "human", "value": "Go"}, *listed]})
    assert replies(transcript)[0].reasoning == "Both."
    assert tool_results(transcript) == [("a", "1"), ("b", "2")]


def test_langchains_model_dump():
    transcript = read(sample("langchain-model-dump.json"))
    assert [role for role, _ in turns(transcript)] == [
        *("system", "user", "assistant", "tool", "assistant")
    ]
    assert tool_results(transcript) == [("rainfall", "84 mm")]
    assert usage(transcript) == (2, 142, 21)


@pytest.mark.parametrize(
    "dump", [messages_to_dict, lambda messages: {"messages": [m.model_dump() for m in messages]}]
)
def test_langchains_blocks_repeat_nothing(dump):
    blocks = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "x"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Yes."}]},
        {"type": "tool_use", "id": "t", "name": "f", "input": {}},
    ]
    tokens = {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7}
    asked = AIMessage(
        blocks,
        tool_calls=[{"id": "t", "name": "f", "args": {}}],
        usage_metadata=tokens,
        response_metadata={"usage": tokens},
    )
    transcript = read(dump([HumanMessage("Hi"), asked, ToolMessage("7", tool_call_id="t")]))
    assert (replies(transcript)[0].reasoning, usage(transcript)) == ("Hmm.\n\nYes.", (1, 5, 2))
    assert (tool_results(transcript), transcript.warnings) == ([("f", "7")], {})


def test_an_openai_style_reply_keeps_its_reasoning_apart_and_a_result_may_be_data():
    parts = [{"type": "reasoning", "text": "Hmm."}, {"type": "refusal", "refusal": "No."}]
    transcript = read(
        [
            {"role": "assistant", "content": parts},
            {"role": "assistant", "content": "Yes.", "reasoning_content": "Well."},
            {"role": "tool", "tool_call_id": "t", "content": {"degrees": 3}},
        ]
    )
    assert [(m.body, m.reasoning) for m in transcript.messages] == [
        *(("No.", "Hmm."), ("Yes.", "Well."), ('{"degrees":3}', None))
    ]


def test_what_an_openai_style_list_has_besides_is_kept_with_a_warning():
    odd = {"role": "assistant", "content": [{"toolUse": {}}], "thoughts": "Hmm."}
    transcript = read({"messages": [HI, odd, odd], "response": "Hello", "model": "m"})
    assert {what.partition(" was")[0]: n for what, n in transcript.warnings.items()} == {
        "The field `response`": 1,
        "A part with the key `toolUse`": 2,
        "A message's field `thoughts`": 2,
    }
    kept = transcript.messages[1].metadata
    assert (kept["unplaced"], kept["thoughts"]) == ([{"toolUse": {}}], "Hmm.")


@pytest.mark.parametrize(
    ("content", "looks_like"),
    [
        ({"name": "Ada", "role": "user"}, "a JSON object with the keys 'name', 'role'"),
        ({"messages": [{"role": "user", "text": "Hi"}]}, "messages with the keys 'role', 'text'"),
        ({"messages": [{"role": "user", "parts": [{"type": "text"}]}]}, "keys 'role', 'parts'"),
        ([{"role": "user", "content": {"parts": ["Hi"]}}], "none has text that is known"),
        ([{"role": "admin", "content": "Hi"}], "has no `role` that is known"),
        ({"nbformat": 4, "cells": []}, "a Jupyter notebook"),
        (b"<html></html>", "HTML"),
        (b"role,content\nuser,Hi\n", "plain text"),
        (b"**Note**: a README.\n\n**Agent**: a word.", "Markdown"),
    ],
)
def test_a_refusal_says_what_the_file_looks_like_and_what_can_be_read(content, looks_like):
    reason = read(content).reason
    assert looks_like in reason
    assert "Claude Code transcripts, Codex rollouts" in reason


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (sample("openai-fine-tuning.jsonl"), True),
        (sample("sharegpt.json"), True),
        (as_lines([{"id": 1, "messages": [HI]}] * 2), True),
        (as_lines([{"title": "Mine", "messages": [HI]}] * 2), False),
        (as_lines([HI] * 3), False),
        (sample("claude-2024-order.json"), False),
        (sample("codex-rollout.jsonl"), False),
    ],
    ids=range(7),
)
def test_a_training_set_is_told_from_chats(content, expected):
    assert is_training_set(member(content)) is expected


@pytest.mark.parametrize("key", ["conversations", "conversation", "items"])
def test_sharegpt_calls_and_results_may_be_tags_in_the_text(key):
    asked = "".join(
        f'<tool_call>\n{{"name": "{n}", "arguments": {{}}}}\n</tool_call>\n' for n in "fg"
    )
    told = "".join(f"<tool_response>\n{n}\n</tool_response>\n" for n in (1, 2))
    about = "Write <tool_call>a call</tool_call>"
    said = [("human", "Hi"), ("gpt", f"Wait.\n{asked}"), ("tool", told), ("gpt", about)]
    transcript = read({key: [{"from": who, "value": text} for who, text in said]})
    assert tool_results(transcript) == [("f", "1"), ("g", "2")]
    assert bodies(transcript, "assistant") == ["Wait.", about]


def test_results_that_name_no_call_answer_the_calls_in_order():
    asked = [{"function": {"name": name, "arguments": {}}} for name in "fg"]
    results = [{"role": "tool", "content": text} for text in "12"]
    transcript = read([HI, {"role": "assistant", "tool_calls": asked}, *results])
    assert tool_results(transcript) == [("f", "1"), ("g", "2")]


def test_a_gemini_reply_keeps_its_usage():
    tokens = {"promptTokenCount": 3, "candidatesTokenCount": 4, "thoughtsTokenCount": 5}
    reply = {"role": "model", "parts": [{"text": "Yo"}], "usageMetadata": tokens}
    transcript = read([{"role": "user", "parts": [{"text": "Hi"}]}, reply])
    assert (usage(transcript), transcript.warnings) == ((1, 3, 9), {})


def test_langchain_messages_without_their_defaults_and_in_a_snapshot():
    blocks = [
        {"type": "server_tool_call", "name": "web", "args": {}, "id": "w"},
        {"type": "server_tool_result", "tool_call_id": "w", "output": "Rain"},
    ]
    listed = [{"type": "human", "content": "Hi"}, {"type": "ai", "content": blocks}]
    for content in (listed, {"values": {"messages": listed}, "next": []}):
        transcript = read(content)
        assert (bodies(transcript, "user"), transcript.warnings) == (["Hi"], {})
        assert tool_results(transcript) == [("web", "Rain")]


@pytest.mark.parametrize(
    "name",
    [
        *("claude-code-replies.jsonl", "codex-rollout.jsonl"),
        *("langchain-model-dump.json", "open-webui-export.json"),
    ],
)
def test_token_counts_may_be_written_as_text(name):
    quoted, changes = re.subn(rb'(_tokens": ?)(\d+)', rb'\1"\2"', sample(name))
    assert changes
    assert usage(read(quoted)) == usage(read(sample(name)))
