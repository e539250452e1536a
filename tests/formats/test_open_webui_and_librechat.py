import html
import json

import pytest

from tests.formats.files import (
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


def open_webui(**reply):
    messages = {
        "q": {"role": "user", "content": "Q", "parentId": None},
        "a": {"role": "assistant", "content": "A", "parentId": "q", "model": "m", **reply},
    }
    return read({"history": {"messages": messages, "currentId": "gone"}})


def libre(key, parent, text="", **more):
    return {
        "messageId": key,
        "parentMessageId": parent,
        "isCreatedByUser": key.startswith("q"),
        "text": text,
        **more,
    }


def test_a_bare_open_webui_chat():
    transcript = read(sample("open-webui-bare-chat.json"))
    first, failed = replies(transcript)
    assert first.body == "About 29.5 days."
    assert first.reasoning == "They mean new moon to new moon.\nThat is the synodic month."
    assert (failed.status, failed.body) == ("error", "The model server did not answer.")
    assert usage(transcript)[1:] == (14, 37)


def test_an_open_webui_export():
    transcript = read(sample("open-webui-export.json"))
    assert bodies(transcript, "assistant") == ["About 80 degrees.", "That is 176 degrees."]
    assert [bodies(branch(), "assistant") for branch in transcript.branches] == [
        ["Boiling is fine."]
    ]
    assert replies(transcript)[1].tool_calls[0].arguments == {"celsius": 80}
    assert tool_results(transcript) == [("convert", "176 F")]
    assert (transcript.conversation.tags, usage(transcript)) == (["kitchen"], (2, 68, 27))


def test_a_chat_that_open_webui_has_twice_has_the_same_model_calls():
    (record,) = json.loads(sample("open-webui-export.json"))
    first, second = read(record), read(record | {"id": "again"})
    assert first.conversation.id != second.conversation.id
    assert [call.id for call in calls(first)] == [call.id for call in calls(second)]


@pytest.mark.parametrize("escape", [str, html.escape])
def test_reasoning_that_was_cut_is_read_whether_or_not_it_is_escaped(escape):
    quote = escape("> Is a < b?\n> It's &lt; in HTML.")
    content = f'<details type="reasoning" done="false">\n<summary>Thinking</summary>\n{quote}'
    (reply,) = replies(open_webui(content=content, done=False))
    assert (reply.body, reply.status) == ("", "interrupted")
    assert reply.reasoning == "Is a < b?\nIt's &lt; in HTML."


def test_a_result_as_the_elements_text_and_the_code_interpreter():
    content = (
        '<details type="tool_calls" done="true" id="t" name="f" arguments="{}">\n'
        "<summary>Tool Executed</summary>\n&quot;1 &lt; 2&quot;\n</details>\n"
        '<details type="code_interpreter" done="true" output="{&quot;stdout&quot;: &quot;3&quot;}">'
        "\n<summary>Analyzed</summary>\n```python\nprint(3)\n```\n</details>\n"
        "<details><summary>Its own</summary>Kept</details>"
    )
    repeated = [{"type": "function_call", "call_id": "t", "name": "f", "arguments": "{}"}]
    transcript = open_webui(content=content, output=repeated)
    assert tool_results(transcript) == [("f", "1 < 2"), ("code_interpreter", '{"stdout":"3"}')]
    assert bodies(transcript, "assistant") == ["<details><summary>Its own</summary>Kept</details>"]


def test_a_reply_that_has_only_output_items():
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hmm."}]},
        {"type": "function_call", "call_id": "t", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "t", "output": [{"text": "7"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Seven."}]},
    ]
    transcript = open_webui(content="", output=output)
    assert [(m.body, m.reasoning) for m in replies(transcript)] == [("Seven.", "Hmm.")]
    assert (tool_results(transcript), transcript.warnings) == ([("f", "7")], {})


@pytest.mark.parametrize(
    "reply",
    [
        {"usage": {"input_tokens": 2, "cache_read_input_tokens": 3, "output_tokens": 1}},
        {"usage": {"promptTokenCount": 5, "candidatesTokenCount": 1}},
        {"info": {"prompt_eval_count": 5, "eval_count": 1}},
    ],
)
def test_usage_is_read_under_each_providers_keys(reply):
    transcript = open_webui(**reply)
    assert (usage(transcript), calls(transcript)[0].model) == ((1, 5, 1), "m")


def test_a_flat_open_webui_chat_with_a_system_prompt_and_a_picture():
    picture = {"type": "image", "url": "data:image/png;base64,AA=="}
    messages = [{"role": "user", "content": "Q", "files": [picture]}]
    transcript = read({"id": "c", "chat": {"messages": messages, "params": {"system": "S"}}})
    assert turns(transcript) == [("system", "S"), ("user", "Q")]
    assert attached(transcript) == [("image", b"\0")]


def test_a_librechat_tree():
    transcript = read(sample("librechat-tree.json"))
    first, last = replies(transcript)
    assert (first.body, first.reasoning) == (
        "Two litres for two coats.",
        "Area first, then two coats.",
    )
    assert tool_results(transcript) == [("calculator", "2")]
    assert (last.status, usage(transcript)) == ("interrupted", (2, None, None))
    assert [bodies(branch(), "assistant") for branch in transcript.branches] == [
        ["A bucket or so."]
    ]


def test_a_flat_librechat_list_shows_its_last_siblings():
    root = "00000000-0000-0000-0000-000000000000"
    call = {"type": "function", "id": "t", "function": {"name": "f", "output": "7"}}
    content = [
        None,
        {"type": "tool_call", "tool_call": call},
        {"type": "text", "text": {"value": "Seven. \\ue202turn0search0"}},
    ]
    messages = [
        *(libre("q0", root, "Old"), libre("q1", root, "New")),
        libre("a1", "q1", "Repeated", content=content),
        libre("q2", "a1", "More"),
        libre("a2", "q2", content=[{"type": "error", "error": "Overloaded"}]),
    ]
    transcript = read({"conversationId": "c", "branches": True, "messages": messages})
    assert [body for _, body in turns(transcript)] == ["New", "Seven.", "More", "Overloaded"]
    assert (tool_results(transcript), len(transcript.branches)) == ([("f", "7")], 1)
    assert transcript.messages[-1].status == "error"


def test_reasoning_may_speak_of_the_tag_that_closes_it():
    text = '<details type="reasoning">\n<summary>T</summary>\n> End with </details>.\n</details>\nA'
    (reply,) = replies(open_webui(content=text))
    assert (reply.reasoning, reply.body) == ("End with </details>.", "A")


def test_an_element_in_a_code_block_stays_there():
    text = 'Write:\n```html\n<details type="reasoning">\n> Hm\n</details>\n```\nDone.'
    (reply,) = replies(open_webui(content=text + '\n<details type="reasoning">\n> Ok\n</details>'))
    assert (reply.reasoning, reply.body) == ("Ok", text)


def test_a_thought_that_was_cut_is_reasoning():
    (reply,) = replies(open_webui(content="<think>First I", done=False))
    assert (reply.reasoning, reply.body, reply.status) == ("First I", "", "interrupted")


def test_one_element_may_list_several_calls_and_their_results():
    asked = [{"id": key, "function": {"name": key, "arguments": "{}"}} for key in "fg"]
    results = [{"tool_call_id": key, "content": key * 2} for key in "gf"]
    content, results = (html.escape(json.dumps(value)) for value in (asked, results))
    text = f'<details type="tool_calls" content="{content}" results="{results}">\n</details>\nA'
    assert tool_results(open_webui(content=text)) == [("f", "ff"), ("g", "gg")]
