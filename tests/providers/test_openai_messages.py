"""An OpenAI-style message means the same in an imported file and in a call that is recorded."""

import pytest

from jupyter_chat_store.errors import InvalidInputError
from jupyter_chat_store.formats.message_lists import openai, openai_layout
from jupyter_chat_store.listeners.messages import prompt_of
from jupyter_chat_store.providers.payload import Payload
from tests.transfer.samples import OPENAI, RESPONSES


def transcript_of(items):
    """Without the notes that let a file be exported again, which a library's call doesn't need."""
    transcript = openai.read(Payload({"messages": items}), lambda file_id: None)
    for message in transcript.messages:
        message.metadata.pop(openai_layout.KEY, None)
    return transcript


def from_a_file(items):
    return transcript_of(items).messages


@pytest.fixture(params=[from_a_file, prompt_of], ids=["file", "library"])
def read(request):
    return request.param


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


@pytest.mark.parametrize(
    ("fields", "role"),
    [
        ({"role": " Assistant "}, "assistant"),
        ({"role": "SYSTEM"}, "system"),
        ({"role": "human"}, "user"),
        ({"role": "ai"}, "assistant"),
        ({"role": "model"}, "assistant"),
        ({"type": "human"}, "user"),
    ],
)
def test_a_role_is_known_by_its_other_spellings(read, fields, role):
    (message,) = read([fields | {"content": "Hi"}])
    assert (message.role, message.body) == (role, "Hi")


def test_the_parts_of_a_reply_are_one_text(read):
    (message,) = read([{"role": "assistant", "content": parts("It weighs ", "5 kg", ".")}])
    assert message.body == "It weighs 5 kg."


def test_the_parts_of_a_prompt_are_lines(read):
    (message,) = read([{"role": "user", "content": parts("One", "Two")}])
    assert message.body == "One\nTwo"


def test_an_empty_part_leaves_no_trace(read):
    (message,) = read([{"role": "user", "content": [*parts("", "One"), None]}])
    assert (message.body, message.references, message.metadata) == ("One", [], {})


def test_a_refusal_is_the_body(read):
    (message,) = read([{"role": "assistant", "content": None, "refusal": "I can't."}])
    assert message.body == "I can't."


def test_a_name_is_the_author(read):
    (message,) = read([{"role": "user", "name": "ada", "content": "Hi"}])
    assert message.author.name == "ada"


@pytest.mark.parametrize("field", ["summary", "content"])
def test_a_reasoning_item_is_the_models_thinking(read, field):
    (message,) = read([{"type": "reasoning", field: parts("Hmm.", "Yes.")}])
    assert (message.role, message.body, message.reasoning) == ("assistant", "", "Hmm.\n\nYes.")


def test_a_legacy_function_call_is_a_tool_call_that_the_next_message_answers(read):
    items = [
        {"role": "assistant", "function_call": {"name": "weigh", "arguments": '{"bird": 1}'}},
        {"role": "function", "name": "weigh", "content": "5 kg"},
    ]
    asked, result = read(items)
    (call,) = asked.tool_calls
    assert (call.name, call.arguments) == ("weigh", {"bird": 1})
    assert (result.role, result.tool_call_id) == ("tool", call.id)
    assert read(items)[0].tool_calls == [call]


def test_the_other_tools_of_the_responses_api_are_calls_and_results(read):
    asked, result = read(
        [
            {"type": "mcp_call", "id": "m", "name": "weigh", "arguments": "{}", "output": "5 kg"},
            {"type": "custom_tool_call_output", "call_id": "c", "output": "done"},
        ]
    )
    (call,) = asked.tool_calls
    assert (asked.role, asked.body, call.id, call.result) == ("assistant", "", "m", "5 kg")
    assert (result.role, result.tool_call_id, result.body) == ("tool", "c", "done")


def test_an_unknown_role_refuses_a_file_and_is_noted_on_a_call_that_has_been_made():
    items = [{"role": "user", "content": "Hi"}, {"role": "critic", "content": "Too short."}]
    with pytest.raises(InvalidInputError, match="message 2 has no `role`"):
        from_a_file(items)
    message = prompt_of(items)[1]
    assert (message.body, message.metadata) == ("Too short.", {"role": "critic"})


def test_a_message_item_without_a_role_is_never_taken_for_an_empty_reply():
    items = [{"type": "message", "content": "Hi"}]
    with pytest.raises(InvalidInputError, match="message 1 has no `role`"):
        from_a_file(items)
    assert [(message.role, message.body) for message in prompt_of(items)] == [("user", "Hi")]


def test_bare_text_is_a_prompt_but_no_message_of_a_file():
    with pytest.raises(InvalidInputError, match="message 1 has no `role`"):
        from_a_file(["Hi"])
    assert [(message.role, message.body) for message in prompt_of(["Hi"])] == [("user", "Hi")]


def test_a_file_keeps_pictures_and_extra_fields_and_a_call_only_names_its_pictures():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    items = [{"role": "user", "content": [picture], "weight": 1}]
    transcript = transcript_of(items)
    assert [record.mime_type for record, _ in transcript.files] == ["image/png"]
    assert transcript.messages[0].metadata == {"weight": 1}
    assert prompt_of(items)[0].metadata == {"omitted_parts": ["image_url"]}


def test_a_file_keeps_items_that_say_nothing_and_a_call_does_not():
    items = [{"role": "user", "content": ""}, {"type": "reasoning", "encrypted_content": "x"}]
    assert [message.metadata for message in from_a_file(items)] == [{}, items[1]]
    assert prompt_of(items) == []


@pytest.mark.parametrize(
    ("items", "conversation_id", "attachment_ids"),
    [
        (OPENAI, "f098253da5b32f3e29e0756c5d491d3b", ["7b4e1aa9beb400e03064949ce8fcee92"]),
        (RESPONSES, "54b5fb3f8745891a7a74a828d84f2a0e", []),
    ],
)
def test_imported_ids_are_those_that_0_1_0_gave(items, conversation_id, attachment_ids):
    """Otherwise a file that 0.1.0 imported would be copied by importing it again."""
    transcript = transcript_of(items)
    assert transcript.conversation.id == conversation_id
    assert [message.id for message in transcript.messages] == [
        f"{conversation_id}-{number}" for number in range(1, len(items) + 1)
    ]
    assert [record.id for record, _ in transcript.files] == attachment_ids
