"""The prompt of a model call, as the messages that are stored."""

from jupyter_chat_store.listeners.messages import prompt_of


def test_a_prompt_keeps_its_text_and_names_its_other_parts():
    parts = [{"type": "input_text", "text": "Look"}, {"type": "input_image", "image_url": "x"}]
    question, call, result = prompt_of(
        [
            {"role": "user", "content": parts},
            {"type": "reasoning", "encrypted_content": "x"},
            {"type": "function_call", "call_id": "t", "name": "weigh", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "t", "output": "5 kg"},
        ]
    )
    assert (question.body, question.metadata) == ("Look", {"omitted_parts": ["input_image"]})
    assert (call.tool_calls[0].id, result.tool_call_id, result.body) == ("t", "t", "5 kg")
