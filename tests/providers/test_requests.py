"""A request's prompt, parameters and seller are read alike for every provider."""

import pytest

from jupyter_chat_store.listeners.messages import prompt_of
from jupyter_chat_store.providers.requests.apis import recognise
from jupyter_chat_store.providers.requests.parameters import parameters_of
from jupyter_chat_store.providers.requests.sellers import seller_at

LIMITS = {"temperature": 0, "max_tokens": 9, "tools": ["depth"]}
FUNCTION = {"name": "depth", "parameters": {"type": "object"}}


@pytest.mark.parametrize(
    ("request_body", "expected"),
    [
        (
            {"temperature": 0, "max_completion_tokens": 9, "tools": [{"function": FUNCTION}]}
            | {"seed": 7, "response_format": {"type": "json_object"}, "api_key": "hunter2"},
            LIMITS | {"seed": 7, "response_format": {"type": "json_object"}},
        ),
        (
            {"max_output_tokens": 9, "tools": [FUNCTION, {"type": "web_search"}]}
            | {"text": {"format": {"type": "text"}}, "temperature": None},
            {
                "max_tokens": 9,
                "tools": ["depth", "web_search"],
                "response_format": {"type": "text"},
            },
        ),
        (
            {"generationConfig": {"temperature": 0, "maxOutputTokens": 9}}
            | {"tools": [{"functionDeclarations": [FUNCTION]}, {"googleSearch": {}}]},
            LIMITS | {"tools": ["depth", "googleSearch"]},
        ),
        (
            {
                "options": {"temperature": 0, "num_predict": 9},
                "format": "json",
                "tools": [FUNCTION],
            },
            LIMITS | {"response_format": "json"},
        ),
        (
            {"inferenceConfig": {"temperature": 0, "maxTokens": 9}}
            | {"toolConfig": {"tools": [{"toolSpec": FUNCTION}, {"cachePoint": {}}]}},
            LIMITS,
        ),
    ],
    ids=["chat", "responses", "gemini", "ollama", "bedrock"],
)
def test_parameters_have_the_same_names_for_every_provider(request_body, expected):
    assert parameters_of(request_body) == expected


def test_a_bedrock_prompt_has_its_tools_and_names_its_pictures():
    use = {"toolUseId": "t1", "name": "depth", "input": {"buoy": 4}}
    result = {"toolUseId": "t1", "content": [{"json": {"metres": 12}}]}
    messages = [
        {"role": "user", "content": [{"text": "Where?"}, {"image": {"format": "png"}}]},
        {"role": "assistant", "content": [{"toolUse": use}, {"cachePoint": {}}]},
        {"role": "user", "content": [{"toolResult": result}]},
    ]
    request = recognise("/model/arn%3Aaws%2Fnova/converse", lambda: {"messages": messages})
    question, call, answer = prompt_of(request)
    assert (request.model, question.metadata) == ("arn:aws/nova", {"omitted_parts": ["image"]})
    assert (call.tool_calls[0].id, call.tool_calls[0].arguments) == ("t1", {"buoy": 4})
    assert (answer.role, answer.tool_call_id, answer.body) == ("tool", "t1", '{"metres":12}')


@pytest.mark.parametrize(
    ("host", "seller"),
    [
        ("api.x.ai", "xai"),
        ("lab.openai.azure.com", "azure"),
        ("europe-west4-aiplatform.googleapis.com", "vertex_ai"),
        ("bedrock-runtime.us-east-1.amazonaws.com", "bedrock"),
        ("ec2-1-2-3-4.compute.amazonaws.com", None),
        ("notopenrouter.ai", None),
        ("localhost", None),
    ],
)
def test_a_seller_is_known_by_its_host(host, seller):
    assert seller_at(host) == seller
