"""Every shape reads its own sample: the text, the reasoning and the tool call."""

import json

import pytest

from jupyter_chat_store import Generation
from jupyter_chat_store.providers import shapes
from jupyter_chat_store.providers.generations import generation_info, summarized
from jupyter_chat_store.providers.payload import Payload

# Each sample thinks THOUGHT, says TEXT, calls the tool `tides` with ARGUMENTS, and uses 7 tokens.
TEXT, THOUGHT, ARGUMENTS = "High tide is at six.", "Look it up.", {"port": "Oban"}
FUNCTION = {"name": "tides", "arguments": json.dumps(ARGUMENTS)}
SIGNED = {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"}
SAMPLES = {
    shapes.anthropic: {
        "stop_reason": "tool_use",
        "content": [
            SIGNED,
            {"type": "text", "text": TEXT},
            {"type": "tool_use", "id": "t", "name": "tides", "input": ARGUMENTS},
        ],
        "usage": {"output_tokens": 7},
    },
    shapes.bedrock: {
        "stopReason": "tool_use",
        "output": {
            "message": {
                "content": [
                    {"reasoningContent": {"reasoningText": {"text": THOUGHT}}},
                    {"text": TEXT},
                    {"toolUse": {"toolUseId": "t", "name": "tides", "input": ARGUMENTS}},
                ]
            }
        },
        "usage": {"outputTokens": 7},
    },
    shapes.gemini: {
        "candidates": [
            {
                "content": {
                    "parts": [
                        {"text": THOUGHT, "thought": True},
                        {"text": TEXT},
                        {"functionCall": {"name": "tides", "args": ARGUMENTS}},
                    ]
                }
            }
        ],
        "usageMetadata": {"candidatesTokenCount": 7},
    },
    shapes.ollama: {
        "message": {"content": TEXT, "thinking": THOUGHT, "tool_calls": [{"function": FUNCTION}]},
        "eval_count": 7,
    },
    shapes.openai_chat: {
        "choices": [
            {
                "message": {
                    "content": TEXT,
                    "reasoning_content": THOUGHT,
                    "tool_calls": [{"id": "t", "function": FUNCTION}],
                }
            }
        ],
        "usage": {"completion_tokens": 7},
    },
    shapes.openai_responses: {
        "object": "response",
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
            {"type": "message", "content": [{"type": "output_text", "text": TEXT}]},
            {"type": "function_call", "call_id": "t", **FUNCTION},
        ],
        "usage": {"output_tokens": 7},
    },
}
# These two have only figures. tests/hosts/test_acp.py and test_figures.py cover them.
WITH_CONTENT = [shape for shape in shapes.SHAPES if shape not in (shapes.acp, shapes.embeddings)]


@pytest.mark.parametrize("shape", WITH_CONTENT, ids=lambda shape: shape.__name__.split(".")[-1])
def test_a_shape_reads_its_sample_and_keeps_the_reply_out_of_generation_info(shape):
    response = Payload(SAMPLES[shape])
    assert shapes.shape_of(response) is shape
    text, (call,) = shape.content(response)
    assert (text, call.name, call.arguments) == (TEXT, "tides", ARGUMENTS)
    assert shape.reasoning(response) == (THOUGHT, [SIGNED] if shape is shapes.anthropic else [])
    generation = summarized(Generation(raw=SAMPLES[shape]))
    assert generation.output_tokens == 7
    info = json.dumps(generation_info(generation))
    assert [said for said in (TEXT, THOUGHT, "Oban") if said in info] == []
