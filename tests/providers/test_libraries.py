"""The figures in the objects that the real LiteLLM and LangChain make of a provider's response."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from jupyter_chat_store.listeners.messages import reply_from
from jupyter_chat_store.providers.pricing import priced
from tests.providers.test_figures import HOUR, LINES, NOON, dollars, stored, wire
from tests.support import needs

pytestmark = pytest.mark.slow  # Importing the libraries takes most of the time.


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server, pytest.MonkeyPatch.context() as env:
        env.setenv("LITELLM_OFFLINE_MODE", "true")
        env.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        env.setenv("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        for library in ("genai_prices", "litellm", "langchain_openai", "langchain_anthropic"):
            needs(library)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.login = {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "none"}
        yield server
        server.shutdown()


def through_litellm(endpoint, **options):
    import litellm

    route = "anthropic" if "stop_reason" in endpoint.answer else "openai"
    prompt = [{"role": "user", "content": "Hi"}]
    return litellm.completion(
        f"{route}/{endpoint.answer['model']}", prompt, **endpoint.login, **options
    )


def through_langchain(endpoint, **options):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    model = ChatAnthropic if "stop_reason" in endpoint.answer else ChatOpenAI
    return model(model=endpoint.answer["model"], **endpoint.login, **options).invoke("Hi")


def through_both(endpoint):
    from langchain_litellm import ChatLiteLLM

    route = "anthropic" if "stop_reason" in endpoint.answer else "openai"
    model = f"{route}/{endpoint.answer['model']}"
    return ChatLiteLLM(model=model, api_base=endpoint.login["base_url"], api_key="none").invoke(
        "Hi"
    )


def recorded(response):
    (call,) = reply_from(response).generations
    return priced(replace(call, created_at=stored(None, at=NOON).created_at), {})


def figures(call):
    return call.input_tokens, call.output_tokens, call.cached_input_tokens, dollars(call.cost_usd)


def with_usage(name, **usage):
    return wire(name) | {"usage": wire(name)["usage"] | usage}


ANSWERS = {
    name: wire(name)
    for name, line in LINES.items()
    if "json" in line["response"] and "cost" in line["expected"]
}
ANSWERS["hour of cache"] = with_usage("anthropic-web-search", **HOUR)
ANSWERS["Grok without a cost"] = with_usage("xai-reasoning-apart", cost_in_usd_ticks=None)
ANSWERS["flex"] = wire("deepseek-cache-hit") | {"model": "gpt-5-mini", "service_tier": "flex"}
ANSWERS["own key"] = with_usage(
    "deepseek-cache-hit", cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02}
)


@pytest.mark.parametrize("through", [through_litellm, through_langchain, through_both])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_librarys_object_gives_the_figures_of_the_response_behind_it(endpoint, name, through):
    endpoint.answer = ANSWERS[name]
    assert figures(recorded(through(endpoint))) == figures(stored(ANSWERS[name]))


@pytest.mark.parametrize("through", [through_litellm, through_langchain, through_both])
def test_a_hit_in_a_librarys_cache_is_free_and_is_a_call_of_its_own(endpoint, through, monkeypatch):
    import litellm
    from langchain_core.caches import InMemoryCache

    endpoint.answer = ANSWERS["flex"]
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    options = {"cache": InMemoryCache()} if through is through_langchain else {}
    first, hit, again = (recorded(through(endpoint, **options)) for _ in range(3))
    assert figures(first) == figures(stored(endpoint.answer))
    assert figures(hit) == (0, 0, None, 0)
    assert len({first.id, hit.id, again.id}) == 3


def test_litellms_responses_keep_their_counts_as_its_callbacks_get_them(endpoint, recwarn):
    import litellm
    from litellm.responses.utils import ResponseAPILoggingUtils

    events = LINES["openai-responses-priority-stream"]["response"]["sse"]
    endpoint.answer = events[-1]["data"]["response"]
    response = litellm.responses(
        "Hi", "openai/gpt-5.4", api_base=endpoint.login["base_url"], api_key="none"
    )
    for_callbacks = response.model_copy()
    for_callbacks.usage = ResponseAPILoggingUtils.transform_response_api_usage_to_chat_usage(
        response.usage
    )
    recwarn.clear()
    for each in (response, for_callbacks):
        assert figures(recorded(each)) == (3400, 310, 2944, 0.013052)
    assert [str(warning.message) for warning in recwarn] == []


def test_litellms_embeddings_are_priced_and_left_as_they_were(endpoint):
    import litellm

    endpoint.answer = {"object": "list", "model": "text-embedding-3-small"}
    endpoint.answer["data"] = [{"object": "embedding", "index": 0, "embedding": [0.125]}]
    endpoint.answer["usage"] = {"prompt_tokens": 50, "total_tokens": 50}
    response = litellm.embedding(
        "text-embedding-3-small", "Hi", api_base=endpoint.login["base_url"], api_key="none"
    )
    call = recorded(response)
    assert (figures(call), call.raw["data"]) == ((50, 0, None, 1e-6), [])
    assert response.data[0]["embedding"] == [0.125]
