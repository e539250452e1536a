from hypothesis import given
from hypothesis import strategies as st

from jupyter_chat_store import Message
from jupyter_chat_store.resume.context import ContextQuery, build_context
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
    assert (await api.get("/conversations/c/context?last=3"))["messages"] == [
        {"role": "system", "content": "Be brief."},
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


call_ids = st.sampled_from("abc")
any_message = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["user", "assistant", "tool", "system"]),
        "body": st.sampled_from(["", "text"]),
        "status": st.sampled_from(["complete", "error"]),
        "tool_call_id": call_ids,
        "tool_calls": st.lists(
            st.fixed_dictionaries(
                {"id": call_ids, "name": st.just("f"), "result": st.sampled_from([None, "r"])}
            ),
            unique_by=lambda call: call["id"],
        ),
    }
)


@given(st.lists(any_message, max_size=12), st.none() | st.integers(0, 8))
def test_every_call_is_followed_by_exactly_its_results(messages, last):
    due = []
    found = context(messages, last=last)
    for message in found:
        if due or message["role"] == "tool":
            assert message["tool_call_id"] == due.pop(0)
        due += [call["id"] for call in message.get("tool_calls", [])]
    assert not due
    assert last is None or sum(message["role"] != "system" for message in found) <= last
