"""The ways in which people call a model. Each takes the endpoint's URL and returns what it got."""

import asyncio
import inspect

KEY = "a-key-of-no-known-form"
PROMPT = "How is the tide?"
SYSTEM = "Be brief."
MESSAGES = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]
GPT, CLAUDE, GEMINI = "gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-flash"
CHAT = {"model": GPT, "messages": MESSAGES, "temperature": 0.5}
WITH_USAGE = {"stream_options": {"include_usage": True}}
RESPONSES = {"model": GPT, "instructions": SYSTEM, "input": PROMPT, "temperature": 0.5}
CLAUDES = {"model": CLAUDE, "system": SYSTEM, "messages": MESSAGES[1:], "max_tokens": 50}
CLAUDES["extra_body"] = {"temperature": 0.5}
GEMINIS = {"model": GEMINI, "contents": PROMPT}
GEMINIS["config"] = {"system_instruction": SYSTEM, "temperature": 0.5}
OLLAMAS = {"model": "qwen3:8b", "messages": MESSAGES, "options": {"temperature": 0.5}}
CONVERSE = {
    "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "system": [{"text": SYSTEM}],
    "messages": [{"role": "user", "content": [{"text": PROMPT}]}],
    "inferenceConfig": {"temperature": 0.5},
}

WAYS = {}


def way(function):
    WAYS[function.__name__] = function
    return function


def run(name, url):
    result = WAYS[name](url)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def openai(url, kind="OpenAI", **options):
    import openai

    return getattr(openai, kind)(base_url=f"{url}/v1", api_key=KEY, **options)


def anthropic(url, kind="Anthropic", **options):
    import anthropic

    return getattr(anthropic, kind)(base_url=url, api_key=KEY, **options)


def google(url):
    from google import genai

    return genai.Client(api_key=KEY, http_options={"base_url": url})


def bedrock(url):
    import boto3

    login = {"aws_access_key_id": "scripted", "aws_secret_access_key": KEY}
    return boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, **login)


def litellm_options(url, provider="openai"):
    model, base = (GPT, f"{url}/v1") if provider == "openai" else (CLAUDE, url)
    return {"model": f"{provider}/{model}", "api_base": base, "api_key": KEY, "temperature": 0.5}


def dspy_call(url):
    import dspy
    from dspy.lm15 import Config, Message, Request

    model = dspy.LM(**litellm_options(url), cache=False)
    asked = (Message.user(PROMPT),)
    return model, Request(model.model, asked, system=SYSTEM, config=Config(temperature=0.5))


def agent(url):
    import agents

    agents.set_tracing_disabled(True)
    model = agents.OpenAIResponsesModel(GPT, openai(url, "AsyncOpenAI"))
    settings = agents.ModelSettings(temperature=0.5)
    return agents.Agent(name="Tides", instructions=SYSTEM, model=model, model_settings=settings)


@way
def openai_chat(url):
    return openai(url).chat.completions.create(**CHAT).choices


@way
def openai_stream(url):
    chunks = openai(url).chat.completions.create(**CHAT, **WITH_USAGE, stream=True)
    return [chunk.choices for chunk in chunks]


@way
async def openai_async_helper(url):
    async with openai(url, "AsyncOpenAI").chat.completions.stream(**CHAT, **WITH_USAGE) as events:
        return [event.type async for event in events]


@way
def openai_responses(url):
    return openai(url).responses.create(**RESPONSES)


@way
def openai_responses_helper(url):
    with openai(url).responses.stream(**RESPONSES) as events:
        return list(events)


@way
def azure(url):
    from openai import AzureOpenAI

    client = AzureOpenAI(azure_endpoint=url, api_key=KEY, api_version="2024-10-21")
    return client.chat.completions.create(**CHAT).choices


@way
async def anthropic_async(url):
    return await anthropic(url, "AsyncAnthropic").messages.create(**CLAUDES)


@way
def anthropic_helper(url):
    with anthropic(url).messages.stream(**CLAUDES) as stream:
        return list(stream.text_stream)


@way
def gemini(url):
    with google(url) as client:
        return client.models.generate_content(**GEMINIS).candidates


@way
def gemini_stream(url):
    with google(url) as client:
        return [chunk.text for chunk in client.models.generate_content_stream(**GEMINIS)]


@way
async def gemini_async(url):
    async with google(url).aio as client:
        return (await client.models.generate_content(**GEMINIS)).candidates


@way
async def gemini_async_stream(url):
    async with google(url).aio as client:
        return [c.text async for c in await client.models.generate_content_stream(**GEMINIS)]


@way
def ollama(url):
    import ollama

    return ollama.Client(url).chat(**OLLAMAS)


@way
async def ollama_async_stream(url):
    import ollama

    return [chunk async for chunk in await ollama.AsyncClient(url).chat(**OLLAMAS, stream=True)]


@way
def boto3_converse(url):
    return bedrock(url).converse(**CONVERSE)["output"]


@way
def boto3_stream(url):
    return list(bedrock(url).converse_stream(**CONVERSE)["stream"])


@way
def requests_stream(url):
    import requests

    body = CHAT | WITH_USAGE | {"stream": True}
    with requests.post(f"{url}/v1/chat/completions", json=body, stream=True) as response:
        return len(list(response.iter_lines()))


@way
async def agents_sdk(url):
    from agents import Runner

    return (await Runner.run(agent(url), PROMPT)).final_output


@way
async def agents_sdk_stream(url):
    from agents import Runner

    return [event.type async for event in Runner.run_streamed(agent(url), PROMPT).stream_events()]


@way
async def pydantic_ai_stream(url):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel(GPT, provider=OpenAIProvider(base_url=f"{url}/v1", api_key=KEY))
    asker = Agent(model, instructions=SYSTEM, model_settings={"temperature": 0.5})
    async with asker.run_stream(PROMPT) as result:
        return await result.get_output()


@way
def llama_index(url):
    from llama_index.core.llms import ChatMessage
    from llama_index.llms.openai import OpenAI

    model = OpenAI(GPT, api_base=f"{url}/v1", api_key=KEY, temperature=0.5)
    return model.chat([ChatMessage(**message) for message in MESSAGES]).message


@way
def dspy(url):
    model, request = dspy_call(url)
    return model(request).text


@way
async def dspy_async(url):
    model, request = dspy_call(url)
    return (await model.acall(request)).text


@way
def langchain_openai(url):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=GPT, base_url=f"{url}/v1", api_key=KEY, temperature=0.5)
    return model.invoke(MESSAGES).content


@way
async def langchain_anthropic_stream(url):
    from langchain_anthropic import ChatAnthropic

    model = ChatAnthropic(model=CLAUDE, base_url=url, api_key=KEY, temperature=0.5)
    return [chunk.content async for chunk in model.astream(MESSAGES)]


@way
async def langchain_litellm_claude_stream(url):
    from langchain_litellm import ChatLiteLLM

    model = ChatLiteLLM(**litellm_options(url, "anthropic"), streaming=True)
    return [chunk.content async for chunk in model.astream(MESSAGES)]


@way
def litellm(url):
    import litellm

    return litellm.completion(messages=MESSAGES, **litellm_options(url)).choices


@way
def litellm_stream(url):
    import litellm

    options = litellm_options(url) | WITH_USAGE
    return [c.choices for c in litellm.completion(messages=MESSAGES, stream=True, **options)]


@way
async def litellm_async_claude(url):
    import litellm

    options = litellm_options(url, "anthropic")
    return (await litellm.acompletion(messages=MESSAGES, **options)).choices


@way
def litellm_responses(url):
    import litellm

    return litellm.responses(input=PROMPT, instructions=SYSTEM, **litellm_options(url)).output
