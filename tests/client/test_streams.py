"""Streams in the wire formats that the scripted endpoint doesn't speak."""

import pytest

from jupyter_chat_store import ChatStoreError


def streamed(chat, chunks):
    with chat.stream() as reply:
        for chunk in chunks:
            reply.write(chunk)
    return reply.message


def test_a_stream_from_the_responses_api_is_stored(chat):
    response = {"object": "response", "status": "completed", "usage": {"input_tokens": 4}}
    events = [
        {"type": "response.output_text.delta", "delta": "Hello"},
        {"type": "response.completed", "response": response},
    ]
    message = streamed(chat, events)
    assert (message.body, message.usage.input_tokens) == ("Hello", 4)


def test_anthropics_streamed_tool_call_is_put_together(chat):
    block = {"type": "tool_use", "id": "t", "name": "weigh"}
    events = [{"type": "content_block_start", "index": 1, "content_block": block}]
    for piece in ('{"kg"', ": 5}"):
        events.append({"type": "content_block_delta", "index": 1, "delta": {"partial_json": piece}})
    assert streamed(chat, events).tool_calls[0].arguments == {"kg": 5}


def test_what_is_no_chunk_is_refused(chat):
    with pytest.raises(ChatStoreError, match="not int"):
        streamed(chat, [1])
