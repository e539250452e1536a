import json
import random
from contextlib import closing
from itertools import takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store import Message
from jupyter_chat_store.resume.context import ContextQuery, build_context, context_of
from jupyter_chat_store.validation import parse

CALL = {"id": "t", "name": "f", "arguments": {"x": 1}}
ASKED = {
    "role": "assistant",
    "content": None,
    "tool_calls": [
        {"id": "t", "type": "function", "function": {"name": "f", "arguments": '{"x":1}'}}
    ],
}
TOOL_TURN = [
    {"role": "system", "body": "Be brief."},
    {"role": "user", "body": "Q"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "t", "body": "2"},
    {"role": "assistant", "body": "A"},
]


def context(messages, **query):
    return build_context([parse(message, Message) for message in messages], ContextQuery(**query))


def roles(messages, **query):
    return [message["role"] for message in context(messages, **query)]


async def test_the_route_gives_openai_form_without_deleted_messages(api):
    await api.post("/conversations", {"id": "c"})
    deleted = {"id": "m", "role": "user", "body": "oops"}
    await api.post("/conversations/c/messages", {"messages": [*TOOL_TURN, deleted]})
    await api.ok("DELETE", "/conversations/c/messages/m")
    assert (await api.get("/conversations/c/context?last=4"))["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Q"},
        ASKED,
        {"role": "tool", "tool_call_id": "t", "content": "2"},
        {"role": "assistant", "content": "A"},
    ]


def test_trimming_never_parts_a_result_from_its_call():
    assert roles(TOOL_TURN, last=2) == ["system", "assistant"]
    assert roles(TOOL_TURN, last=0) == ["system"]


def test_a_token_budget_drops_the_oldest():
    messages = [{"role": "user", "body": letter * 400} for letter in "abc"]
    assert [m["content"][0] for m in context(messages, max_tokens=250)] == ["b", "c"]


def test_a_reply_that_holds_its_results_is_spelled_out():
    reply = {"role": "assistant", "body": "A", "tool_calls": [CALL | {"result": 2}]}
    assert context([*TOOL_TURN[:2], reply]) == context(TOOL_TURN)


def test_notices_errors_and_empty_replies_stay_out():
    messages = [
        {"role": "system", "body": "Personas refreshed.", "notice": True},
        {"role": "assistant", "body": "Error: 500", "status": "error"},
        {"role": "assistant", "body": " "},
        {"role": "assistant", "body": "Half a", "status": "interrupted"},
    ]
    assert context(messages) == [{"role": "assistant", "content": "Half a"}]


def test_a_trim_that_would_open_on_a_tool_call_keeps_the_prompt_instead():
    assert roles(TOOL_TURN, last=3) == ["system", "user", "assistant"]
    loop = [*TOOL_TURN[:4], *TOOL_TURN[2:4], *TOOL_TURN[2:4]]
    assert roles(loop, last=4) == ["system", "user", "assistant", "tool"]
    assert roles(loop, last=2) == ["system"]


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ("echo not json", {"input": "echo not json"}),
        ([1], {"input": [1]}),
        ('{"x": 1}', {"x": 1}),
        (None, {}),
        ("", {}),
    ],
)
def test_tool_arguments_are_always_a_json_object(arguments, sent):
    reply = {"role": "assistant", "tool_calls": [CALL | {"arguments": arguments, "result": 2}]}
    (call,) = context([TOOL_TURN[1], reply])[1]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == sent


def test_each_call_has_its_own_result_and_a_name_that_providers_accept():
    names = ["files.read all", "x" * 100, ""]
    calls = [{"id": f"t{n}", "name": name, "result": f"r{n}"} for n, name in enumerate(names)]
    _, asked, *results = context([TOOL_TURN[1], {"role": "assistant", "tool_calls": calls}])
    sent = [call["function"]["name"] for call in asked["tool_calls"]]
    assert sent == ["files_read_all", "x" * 64, "tool"]
    assert [(m["tool_call_id"], m["content"]) for m in results] == [
        (call["id"], call["result"]) for call in calls
    ]


def test_a_call_whose_result_is_an_error_stays_out():
    failed = [*TOOL_TURN[:3], TOOL_TURN[3] | {"status": "error"}, TOOL_TURN[4]]
    assert roles(failed) == ["system", "user", "assistant"]


def test_system_messages_count_toward_a_token_budget():
    messages = [{"role": role, "body": "x" * 400} for role in ("system", "user", "user")]
    assert roles(messages, max_tokens=250) == ["system", "user"]


def test_an_oversized_tool_call_is_shortened_and_keeps_the_names_of_its_arguments():
    call = CALL | {"arguments": {"code": "x" * 9000, "n": 1}, "result": "y" * 9000}
    reply = {"role": "assistant", "tool_calls": [call]}
    _, asked, result = context([TOOL_TURN[1], reply], max_tokens=500)
    arguments = json.loads(asked["tool_calls"][0]["function"]["arguments"])
    assert (list(arguments), arguments["n"]) == (["code", "n"], 1)
    assert 200 < len(arguments["code"]) + len(result["content"]) < 2000


SIGNED = {"type": "thinking", "thinking": "Hm. ", "signature": "c2ln"}
THOUGHT_OUT = {
    "role": "assistant",
    "body": "Hm. Looking.So. A",
    "tool_calls": [CALL | {"result": 2}],
    "steps": [
        {
            "text": "Looking.",
            "reasoning": "Hm. ",
            "tool_call_ids": ["t"],
            "original": {"additional_kwargs": {"thinking_blocks": [SIGNED | {"origin": "x"}]}},
        },
        {"text": "A", "reasoning": "So. "},
    ],
}


async def test_a_reply_is_rebuilt_from_its_steps_with_its_reasoning_on_request(api):
    await api.post("/conversations", {"id": "c"})
    await api.post("/conversations/c/messages", {"messages": [TOOL_TURN[1], THOUGHT_OUT]})
    _, asked, result, answer = (await api.get("/conversations/c/context"))["messages"]
    assert (asked, answer) == (
        ASKED | {"content": "Looking."},
        {"role": "assistant", "content": "A"},
    )
    assert (await api.get("/conversations/c/context?reasoning=true"))["messages"][1:] == [
        asked | {"reasoning_content": "Hm. ", "thinking_blocks": [SIGNED]},
        result,
        answer | {"reasoning_content": "So. "},
    ]
    reply = (await api.get("/conversations/c/messages"))["messages"][1]
    await api.ok("PATCH", f"/conversations/c/messages/{reply['id']}", {"body": "Edited."})
    edited = (await api.get("/conversations/c/context?reasoning=true"))["messages"]
    assert edited[1:] == [ASKED, result, {"role": "assistant", "content": "Edited."}]


@pytest.mark.parametrize("thought", ["Key: [redacted]", "Hm. " * 2000], ids=["masked", "shortened"])
def test_thinking_that_was_changed_goes_without_its_signature(thought):
    step = {"text": "A", "reasoning": thought, "original": {"thinking_blocks": [SIGNED]}}
    reply = {"role": "assistant", "body": "A", "steps": [step]}
    _, answer = context([TOOL_TURN[1], reply], reasoning=True, max_tokens=500)
    assert list(answer) == ["role", "content", "reasoning_content"]


def test_the_reasoning_behind_a_reply_is_left_out_once_the_reply_is_edited():
    reply = Message(role="assistant", body="A", reasoning="Hm.")
    assert "reasoning_content" in build_context([reply], ContextQuery(reasoning=True))[0]
    reply.edited = True
    assert "reasoning_content" not in build_context([reply], ContextQuery(reasoning=True))[0]


def test_a_call_whose_text_was_never_shown_is_not_taken_for_the_reply():
    steps = [{"text": "route: maths"}, {"text": "4"}]
    reply = {"role": "assistant", "body": "The answer is 4.", "steps": steps}
    assert context([reply]) == [{"role": "assistant", "content": "The answer is 4."}]


def test_a_prompt_without_text_is_still_a_turn():
    prompt = {"role": "user", "references": [{"type": "file", "value": "a.csv"}]}
    assert context([prompt, TOOL_TURN[-1]])[0] == {"role": "user", "content": "[Attached: a.csv]"}


def test_an_oversized_exchange_is_shortened_and_the_earlier_ones_stay():
    paste = {"role": "user", "body": "start " + "x" * 280_000 + " end"}
    found = [m["content"] for m in context([*TOOL_TURN, paste, TOOL_TURN[-1]], max_tokens=1000)]
    assert found[:5] + found[6:] == ["Be brief.", "Q", None, "2", "A", "A"]
    assert found[5].startswith("start x")
    assert found[5].endswith("x end")
    assert "characters left out" in found[5]
    assert 2000 < len(found[5]) < 4000


def has_a_call_before_its_first_prompt(messages):
    return any("tool_calls" in m for m in takewhile(lambda m: m["role"] != "user", messages))


call_ids = st.sampled_from("abc")
any_message = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["user", "assistant", "assistant", "tool", "system"]),
        "body": st.sampled_from(["", "text", "long " * 200]),
        "status": st.sampled_from(["complete", "complete", "error"]),
        "tool_call_id": call_ids,
        "tool_calls": st.lists(
            st.fixed_dictionaries(
                {"id": call_ids, "name": st.just("f"), "result": st.sampled_from([None, "r"])}
            ),
            unique_by=lambda call: call["id"],
        ),
    }
)


@given(
    st.lists(any_message, max_size=12),
    st.none() | st.integers(0, 8),
    st.none() | st.integers(0, 600),
)
def test_any_context_is_a_request_that_providers_accept(messages, last, max_tokens):
    found = context(messages, last=last, max_tokens=max_tokens)
    dialogue = [message for message in found if message["role"] != "system"]
    assert last is None or len(dialogue) <= last
    assert not has_a_call_before_its_first_prompt(dialogue)
    due, ids = [], []
    for message in found:
        if due or message["role"] == "tool":
            assert message["tool_call_id"] == due.pop(0)
        else:
            assert message["content"] or message["tool_calls"]
        due += [call["id"] for call in message.get("tool_calls", [])]
        ids += [call["id"] for call in message.get("tool_calls", [])]
    assert not due
    assert len(set(ids)) == len(ids)


@given(st.lists(any_message, max_size=12))
def test_an_untrimmed_context_has_every_text_and_every_result_that_a_reply_holds(messages):
    sound = [m for m in messages if m["status"] == "complete" and m["role"] != "tool"]
    found = context(sound)
    said = [m["content"] for m in found if m["role"] != "tool"]
    assert [text for text in said if text not in (None, "[No text]")] == [
        m["body"] for m in sound if m["body"]
    ]
    results = [c for m in sound if m["role"] == "assistant" for c in m["tool_calls"] if c["result"]]
    assert sum(m["role"] == "tool" for m in found) == len(results)


def without_ids(messages):
    """A trim may number repeated call ids differently."""
    return [(m["role"], m["content"], len(m.get("tool_calls", []))) for m in messages]


def split(messages):
    """The system messages, and the dialogue."""
    system = [message for message in messages if message["role"] == "system"]
    return system, [message for message in messages if message["role"] != "system"]


@given(st.lists(any_message, min_size=4, max_size=12))
def test_a_trim_by_count_keeps_the_system_messages_and_every_ending_that_fits(messages):
    system, dialogue = split(context(messages))
    for start, opening in enumerate(dialogue):
        ending = dialogue[start:]
        if opening["role"] != "tool" and not has_a_call_before_its_first_prompt(ending):
            kept_system, kept = split(context(messages, last=len(ending)))
            assert (kept_system, without_ids(kept)) == (system, without_ids(ending))


@given(st.lists(any_message, min_size=4, max_size=12), st.integers(0, 1500))
def test_a_trim_by_tokens_keeps_to_its_budget_and_ends_with_the_newest_message(messages, room):
    def characters(messages):
        return sum(len(message["content"] or "") for message in messages)

    newest = {"role": "user", "content": "Newest"}
    system, _ = split(context(messages))
    # A token is four characters here, and a message costs up to five more.
    max_tokens = (characters([*system, newest]) // 4) + 5 * (len(system) + 1) + room
    found = context([*messages, {"role": "user", "body": "Newest"}], max_tokens=max_tokens)
    assert (split(found)[0], found[-1]) == (system, newest)
    assert characters(found) <= 4 * max_tokens


def test_a_trim_by_tokens_never_gives_a_reply_to_an_earlier_prompt():
    messages = [
        {"role": "user", "body": "a" * 400},
        {"role": "assistant", "tool_calls": [CALL | {"result": 2}]},
        {"role": "user", "body": "b" * 200},
        {"role": "assistant", "body": "About b"},
    ]
    found = [message["content"] for message in context(messages, max_tokens=140)]
    assert found == ["b" * 200, "About b"]


def random_message(chance):
    calls = [{"id": id_, "name": "f", "result": chance.choice([None, "r"])} for id_ in "ab"]
    role = chance.choices(["user", "assistant", "tool", "system"], [3, 8, 4, 1])[0]
    return {
        "role": role,
        "body": chance.choice(["", f"text {chance.random()}", f"more {chance.random()}"]),
        "status": chance.choice(["complete", "complete", "error"]),
        "tool_call_id": chance.choice("ab") if role == "tool" else None,
        "tool_calls": calls[: chance.randrange(3)] if role == "assistant" else [],
    }


@pytest.mark.parametrize("seed", range(3))
async def test_reading_only_the_end_gives_the_context_of_the_whole(store, seed):
    chance = random.Random(seed)
    for _ in range(25):
        added, _ = await store.add_messages("c", [random_message(chance) for _ in range(5)])
        await store.delete_message("c", chance.choice(added).id)
        whole = await store.all_messages("c")
        for last in (0, 1, 2, 3, 5, 9):
            query = ContextQuery(last=last)
            with closing(await context_of(store, "c", query)) as page:
                assert json.loads(page.as_bytes()) == {"messages": build_context(whole, query)}
