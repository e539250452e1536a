"""Fields that a provider sends only with thinking, built-in tools or guardrails."""

from jupyter_chat_store import Generation
from jupyter_chat_store.providers.generations import generation_info, summarized
from jupyter_chat_store.providers.payload import Payload
from jupyter_chat_store.providers.shapes import shape_of


def test_geminis_thoughts_are_reasoning_and_not_part_of_its_answer():
    parts = [{"text": "Hm.", "thought": True}, {"text": "Hi"}]
    response = Payload({"candidates": [{"content": {"parts": parts}}]})
    shape = shape_of(response)
    assert (shape.content(response)[0], shape.reasoning(response)[0]) == ("Hi", "Hm.")


def test_the_tokens_of_geminis_own_tools_count_as_input():
    usage = {"promptTokenCount": 30, "toolUsePromptTokenCount": 5}
    assert summarized(Generation(raw={"candidates": [], "usageMetadata": usage})).input_tokens == 35


def test_generation_info_leaves_out_a_guardrails_trace_which_quotes_the_prompt():
    raw = {"stopReason": "guardrail_intervened", "trace": {"guardrail": {"match": "walrus"}}}
    assert generation_info(Generation(raw=raw)) == {"stopReason": "guardrail_intervened"}
