"""Real libraries call a scripted endpoint. Each call is heard once, and none is changed."""

import asyncio

import msgspec
import pytest

from jupyter_chat_store.listeners.chunks import Assembly
from jupyter_chat_store.listeners.messages import reply_from, reply_of
from tests.harness.scripted_model import Reply
from tests.listeners import libraries
from tests.listeners.libraries import KEY, MESSAGES, PROMPT, SYSTEM, WAYS, litellm_options, run
from tests.support import needs

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def installed():
    for name in ("agents", "boto3", "dspy", "google.genai", "llama_index", "ollama", "pydantic_ai"):
        needs(name)


@pytest.mark.parametrize("way", WAYS)
def test_a_call_is_one_generation_and_is_as_it_would_be_without_us(ear, model, way):
    unheard = run(way, model.url)
    with ear:
        result = run(way, model.url)
    assert repr(result) == repr(unheard)
    assert model.requests[0] == model.requests[1]

    reply = ear.reply()
    (call,) = reply.generations
    assert [(m.role, m.body) for m in ear.prompts[0]] == [("system", SYSTEM), ("user", PROMPT)]
    assert (reply.body, reply.status, call.finish_reason) == (
        "The tide is high.",
        "complete",
        "stop",
    )
    assert (call.input_tokens, call.output_tokens) == (31, 5)
    assert (call.model, call.parameters["temperature"]) == (model.requests[0]["model"], 0.5)
    assert call.request_id == f"req_{model.answer.id}"
    assert "ollama" in way or call.response_id.endswith(model.answer.id)
    assert call.provider
    assert call.duration_ms
    assert reply.metadata["generation_info"]
    assert "tide" not in str(reply.metadata)


@pytest.mark.parametrize(
    "way",
    ["openai_stream", "anthropic_async", "gemini", "gemini_async", "ollama", "boto3_converse"],
)
def test_an_error_is_the_same_and_the_key_that_it_quotes_is_not_stored(ear, model, way):
    key = "scripted" if "boto3" in way or "ollama" in way else KEY  # Neither sends its secret.
    model.answer = Reply(f"Wrong key {key}.", status=401)
    with pytest.raises(Exception, match=r"401|Wrong key") as unheard:
        run(way, model.url)
    with ear, pytest.raises(unheard.type) as raised:
        run(way, model.url)
    assert str(raised.value) == str(unheard.value)
    reply = ear.reply()
    assert (reply.status, reply.generations[0].raw["error"]["status_code"]) == ("error", 401)
    assert reply.body.startswith("Wrong key")
    assert KEY.encode() not in msgspec.json.encode(reply)


@pytest.mark.parametrize("way", ["openai_chat", "anthropic_helper", "boto3_converse", "dspy"])
def test_a_retry_that_succeeds_is_one_complete_call(ear, model, way):
    model.replies = [Reply("Busy.", status=503)]
    with ear:
        run(way, model.url)
    assert len(model.requests) == 2
    assert (ear.reply().status, ear.reply().generations[0].input_tokens) == ("complete", 31)


@pytest.mark.parametrize("how", ["async", "sync", "router"])
def test_litellms_own_retry_is_one_complete_call(ear, model, how):
    import litellm

    model.replies = [Reply("Busy.", status=503)]
    options = litellm_options(model.url, "anthropic")
    with ear:
        if how == "async":
            asyncio.run(litellm.acompletion(messages=MESSAGES, num_retries=2, **options))
        elif how == "sync":
            litellm.completion(messages=MESSAGES, num_retries=2, **options)
        else:
            router = litellm.Router([{"model_name": "m", "litellm_params": options}], num_retries=2)
            router.completion("m", MESSAGES)
    assert (ear.reply().status, ear.reply().generations[0].input_tokens) == ("complete", 31)


@pytest.mark.parametrize(
    "way", [way for way in WAYS if way.endswith(("stream", "helper")) and "requests" not in way]
)
def test_a_stream_that_breaks_keeps_the_text_so_far(ear, model, way):
    model.answer = Reply("The tide is", drop=True)
    with ear, pytest.raises(Exception, match=r"."):
        run(way, model.url)
    reply = ear.replies()[-1]
    assert (reply.body, reply.generations[0].output_tokens) == ("The tide is", None)
    assert reply.status != "complete"


@pytest.mark.parametrize("library", ["litellm", "langchain"])
def test_a_librarys_abandoned_stream_keeps_the_text_so_far(ear, model, library):
    import litellm
    from langchain_openai import ChatOpenAI

    model.answer = Reply("The tide is high.", pause=0.05)
    with ear:
        if library == "litellm":
            stream = litellm.completion(
                messages=MESSAGES, stream=True, **litellm_options(model.url)
            )
        else:
            stream = ChatOpenAI(base_url=f"{model.url}/v1", api_key=KEY).stream(MESSAGES)
        next(stream)
        del stream
    assert (ear.reply().body[:3], ear.reply().status) == ("The", "interrupted")


def test_calls_with_the_same_prompt_at_once_keep_their_own_ids(ear, model):
    import litellm

    async def ask():
        options = litellm_options(model.url, "anthropic")
        await asyncio.gather(*(litellm.acompletion(messages=MESSAGES, **options) for _ in range(6)))
        await asyncio.to_thread(ear.settle)

    model.replies = [Reply(str(n), id=f"number{n}", delay=0.02 * (6 - n)) for n in range(6)]
    with ear:
        asyncio.run(ask())
    found = sorted((reply.body, reply.generations[0].response_id) for reply in ear.replies())
    assert found == [(str(n), f"msg_number{n}") for n in range(6)]


def test_a_langchain_batch_gives_each_prompt_its_own_call(ear, model):
    from langchain_core.messages import HumanMessage
    from langchain_openai import ChatOpenAI

    def echo(request):
        said = request["messages"][-1]["content"]
        return Reply(said, id=said)

    model.script = echo
    chat = ChatOpenAI(base_url=f"{model.url}/v1", api_key=KEY)
    with ear:
        asyncio.run(chat.agenerate([[HumanMessage(word)] for word in ("ebb", "flood", "neap")]))
    found = [(reply.body, reply.generations[0].request_id) for reply in ear.replies()]
    assert found == [(word, f"req_{word}") for word in ("ebb", "flood", "neap")]


def test_a_direct_call_inside_a_librarys_stream_is_a_call_of_its_own(ear, model):
    from langchain_core.language_models import FakeListChatModel

    with ear:
        for _ in FakeListChatModel(responses=["A"]).stream("Hello"):
            run("openai_chat", model.url)
    assert [reply.body for reply in ear.replies()] == ["A", "The tide is high."]


def test_langchains_tags_and_metadata_are_kept(ear, model):
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_openai import ChatOpenAI

    chat = ChatOpenAI(base_url=f"{model.url}/v1", api_key=KEY, seed=7, max_tokens=9)
    config = {"tags": ["eval"], "metadata": {"split": "dev", "api_key": "hunter2"}}
    with ear:
        (ChatPromptTemplate(["Hi"]) | chat).invoke({}, config)
    (call,) = ear.reply().generations
    assert (call.tags, call.metadata) == (["eval"], {"split": "dev", "api_key": "[redacted]"})
    assert call.parameters == {"seed": 7, "max_tokens": 9}


@pytest.mark.parametrize("library", ["openai", "litellm"])
def test_an_embedding_is_counted_without_its_vectors(ear, model, library):
    import litellm

    asked = {"model": "text-embedding-3-small", "input": ["ebb", "flood"]}
    with ear:
        if library == "openai":
            libraries.openai(model.url).embeddings.create(**asked)
        else:
            litellm.embedding(**asked, api_base=f"{model.url}/v1", api_key=KEY)
        ear.settle()
    reply, (prompt,) = ear.reply(), ear.prompts[0]
    assert (prompt.body, prompt.notice, reply.notice) == ("ebb\nflood", True, True)
    assert (reply.status, reply.generations[0].input_tokens) == ("complete", 31)
    assert b"0.875" not in msgspec.json.encode(reply)


@pytest.mark.parametrize("cache", ["litellm", "litellm under langchain", "langchain"])
def test_an_answer_from_a_librarys_cache_costs_nothing(ear, model, cache, monkeypatch):
    import litellm
    from langchain_core.caches import InMemoryCache
    from langchain_litellm import ChatLiteLLM

    options = litellm_options(model.url)
    if cache != "langchain":
        monkeypatch.setattr(litellm, "cache", litellm.Cache())
    chat = ChatLiteLLM(**options, cache=InMemoryCache() if cache == "langchain" else None)
    with ear:
        for count in (1, 2):
            if cache == "litellm":
                litellm.completion(messages=MESSAGES, **options)
            else:
                chat.invoke(MESSAGES)
            ear.settle(count)
    first, second = (reply.generations[0] for reply in ear.replies())
    assert len(model.requests) == 1
    assert (first.input_tokens, first.cost_usd > 0) == (31, True)
    assert (second.input_tokens, second.cost_usd, second.id != first.id) == (0, 0, True)


@pytest.mark.parametrize("library", ["openai", "gemini", "ollama", "boto3"])
def test_a_response_that_is_also_recorded_by_hand_has_the_same_id(ear, model, library):
    import ollama

    google = libraries.google(model.url)
    ask = {
        "openai": lambda: libraries.openai(model.url).chat.completions.create(**libraries.CHAT),
        "gemini": lambda: google.models.generate_content(**libraries.GEMINIS),
        "ollama": lambda: ollama.Client(model.url).chat(**libraries.OLLAMAS),
        "boto3": lambda: libraries.bedrock(model.url).converse(**libraries.CONVERSE),
    }[library]
    model.answer = Reply(f"High, says {library}.")
    with ear:
        responses = [ask(), ask()]  # The endpoint repeats its id, as some servers do.
    heard = {reply.generations[0].id for reply in ear.replies()}
    assert len(heard) == 2
    assert {reply_from(response).generations[0].id for response in responses} == heard


@pytest.mark.parametrize("library", ["gemini", "ollama"])
def test_a_tools_result_finds_its_call_though_the_provider_gives_no_ids(ear, model, library):
    import ollama

    def depth(buoy: int) -> str:
        """Give the depth at a buoy."""
        return "12 m"

    model.replies = [Reply(tool=("depth", {"buoy": 4}))]
    with ear, libraries.google(model.url) as google:
        if library == "gemini":
            google.chats.create(model="gemini", config={"tools": [depth]}).send_message(PROMPT)
        else:
            client = ollama.Client(model.url)
            asking = client.chat("qwen", MESSAGES, tools=[depth]).message
            client.chat("qwen", [*MESSAGES, asking, {"role": "tool", "content": depth(4)}])
    asked = ear.replies()[0]
    assert ear.tool_results == {asked.tool_calls[0].id: "12 m"}
    assert asked.generations[0].parameters == {"tools": ["depth"]}


def ask_gemini_through_litellm(url):
    """A stream whose request LiteLLM sends only when it is first read."""
    import litellm

    options = {"api_base": f"{url}/v1beta", "api_key": KEY, "stream": True}
    return litellm.completion(f"gemini/{libraries.GEMINI}", MESSAGES, **options)


@pytest.mark.parametrize("way", ["openai_chat", "litellm", "anthropic_async"])
def test_a_call_is_not_taken_for_the_request_of_a_stream_that_is_yet_to_be_read(ear, model, way):
    model.replies = [Reply("Between", tokens=(1, 1)), Reply("Later", tokens=(2, 2))]
    with ear:
        stream = ask_gemini_through_litellm(model.url)
        run(way, model.url)
        list(stream)
        ear.settle(2)
    assert [(r.body, r.generations[0].input_tokens) for r in ear.replies()] == [
        ("Later", 2),
        ("Between", 1),
    ]


def test_a_litellm_call_inside_a_langchain_stream_is_a_call_of_its_own(ear, model):
    from langchain_core.language_models import FakeListChatModel

    with ear:
        for _ in FakeListChatModel(responses=["A"]).stream("Hello"):
            run("litellm", model.url)
        ear.settle()
    assert [reply.body for reply in ear.replies()] == ["A", "The tide is high."]


def test_litellms_chunks_and_dumped_responses_have_the_ids_of_their_calls(ear, model):
    import litellm

    assembly = Assembly()
    with ear:
        for chunk in ask_gemini_through_litellm(model.url):
            assembly.add(chunk)
        dump = litellm.completion(messages=MESSAGES, **litellm_options(model.url)).model_dump()
        by_hand = [reply_of(assembly.call()), reply_from(dump)]
        ear.settle(2)
    assert [r.generations[0].id for r in by_hand] == [r.generations[0].id for r in ear.replies()]
