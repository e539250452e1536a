"""Who may call, what they may send, and what they are told when the database is broken."""

import asyncio
import json
import re
import urllib.error
import urllib.request

import jsonschema
import pytest
from jupyter_server.auth import Authorizer
from openapi_spec_validator import validate

from jupyter_chat_store.api import ROUTES
from tests.support import eventually

C = "/conversations/c"
MESSAGES = f"{C}/messages"
PATHS = [
    route.format(conversation_id="c", message_id="m", attachment_id="a", import_id="i")
    for route in ROUTES
]

BAD_REQUESTS = [
    ("POST", MESSAGES, {}, "role"),
    ("POST", MESSAGES, {"role": "robot"}, "role"),
    ("POST", MESSAGES, {"role": "user", "body": 1}, "body"),
    ("POST", MESSAGES, {"role": "user", "bodyy": "100%s"}, "bodyy"),
    ("POST", MESSAGES, {"role": "user", "id": "a/b"}, "id"),
    ("POST", MESSAGES, {"role": "user", "id": "a\n"}, "id"),
    ("POST", MESSAGES, {"role": "user", "metadata": []}, "metadata"),
    ("POST", MESSAGES, {"role": "user", "author": {"nick": "x"}}, "author.nick"),
    ("POST", MESSAGES, {"role": "user", "created_at": "2026-01-01T00:00:00"}, "created_at"),
    ("POST", MESSAGES, {"role": "user", "created_at": "0001-01-01T00:00:00+09:00"}, "created_at"),
    ("POST", MESSAGES, {"role": "user", "generations": [{"input_tokens": 10**30}]}, "input_tokens"),
    ("POST", MESSAGES, {"messages": [{"role": "user"}, {"role": 1}]}, "messages[1].role"),
    ("POST", MESSAGES, {"messages": 5}, "messages"),
    ("POST", MESSAGES, {"messages": [], "role": "user"}, "role"),
    ("POST", MESSAGES, {"messages": [{"role": "user"}] * 1001}, "max_batch"),
    ("POST", MESSAGES, b"[]", "JSON object"),
    ("POST", MESSAGES, b'{"role":', "not JSON"),
    ("POST", MESSAGES, b'{"role": "user", "body": "\xff"}', "UTF-8"),
    ("POST", MESSAGES, b'{"a":' * 65 + b"1" + b"}" * 65, "max_nesting"),
    ("POST", MESSAGES, b'{"a":' + b"[" * 64 + b"]" * 64 + b"}", "max_nesting"),
    ("POST", MESSAGES, b"[" * 1_000_000, "max_nesting"),
    ("POST", f"{MESSAGES}/m/deltas", {"index": -1, "text": ""}, "index"),
    ("PATCH", f"{MESSAGES}/m", {"status": "done"}, "status"),
    ("PATCH", C, {"tags": "a"}, "tags"),
    ("PATCH", C, {"title": "fine", "\ud800": 1}, "Unknown field"),
    ("GET", f"{MESSAGES}?limit=0", None, "limit"),
    ("GET", f"{MESSAGES}?limit=1001", None, "max_batch"),
    ("GET", f"{MESSAGES}?before={10**30}", None, "before"),
    ("GET", f"{MESSAGES}?after=1&changed_since=1", None, "changed_since"),
    ("GET", f"{MESSAGES}?limt=1", None, "limt"),
    ("GET", "/conversations?cursor=%C3%A9", None, "cursor"),
    ("GET", "/conversations?cursor=WzFd", None, "cursor"),
    ("GET", "/conversations?pinned=maybe", None, "pinned"),
    ("GET", f"{C}/context?last=x", None, "last"),
    ("POST", MESSAGES, {"role": "user", "attachments": [{"id": "none"}]}, "attachments[0]"),
    ("POST", f"{C}/attachments?name=", b"x", "name"),
    ("POST", f"{C}/fork", {"through": 1}, "through"),
    ("PUT", f"{MESSAGES}/m/feedback", {"rating": 0}, "rating"),
    ("PUT", f"{MESSAGES}/m/feedback", {"rating": True}, "rating"),
    ("GET", f"/search?q={'x' * 1001}", None, "max_query_length"),
    ("GET", "/search?q=x&cursor=x", None, "cursor"),
    ("GET", "/search?q=x&since=yesterday", None, "since"),
    ("GET", f"{C}/export?format=pdf", None, "format"),
    ("POST", "/import", b"", "No conversation"),
    ("POST", "/import", b'{"a": 1}', "not a conversation"),
    ("POST", "/import", b"Dear diary", "not JSON at line 1"),
    ("POST", "/import", b"\x89PNG\r\n\x1a\n\xff", "not text"),
    ("POST", "/import", b"[" * 100_000, "nested too deeply"),
    ("POST", "/import", b"PK\x03\x04 cut short", "archive is damaged"),
    ("PUT", "/recall", {}, "enabled"),
    ("PUT", "/recall", {"enabled": "yes"}, "enabled"),
    ("GET", "/usage?by=colour", None, "by"),
    ("GET", "/usage?tz=../etc/passwd", None, "tz"),
    ("GET", "/usage?tz=Europe", None, "tz"),
    ("GET", "/usage?until=2026-13-01", None, "until"),
]


async def test_bad_input_is_a_400_that_names_its_cause_and_changes_nothing(api):
    await api.post(MESSAGES, {"id": "m", "role": "user", "status": "streaming"})
    before = await api.get(C)
    for verb, path, body, cause in BAD_REQUESTS:
        code, error = await api(verb, path, body)
        assert (code, set(error)) == (400, {"message", "reason"}), (path, cause, error)
        assert cause in error["message"]
    assert await api.get(C) == before


async def test_unknown_routes_ids_and_verbs_answer_in_json(api):
    assert (await api("GET", "/nothing")).error == (404, "not_found")
    assert (await api("PUT", C, {})).error == (405, "method_not_allowed")
    assert (await api("GET", "/conversations/%00%FF/messages")).code == 404
    assert (await api("GET", f"{MESSAGES}/%00")).error == (404, "message_not_found")


async def test_jupyterlabs_own_query_parameters_are_accepted(api):
    assert (await api("GET", f"{C}?1798188055307&no_track_activity=1")).code == 200


async def test_requests_just_inside_the_limits_are_taken(api):
    deep = b'{"role": "user", "metadata":' + b'{"a":' * 63 + b"1" + b"}" * 64
    assert (await api("POST", MESSAGES, deep)).code == 201
    assert (await api("POST", MESSAGES, {"messages": [{"role": "user"}] * 1000})).code == 201
    assert len((await api.get(f"{MESSAGES}?limit=1000"))["messages"]) == 1000


@pytest.mark.parametrize("config", [{"ChatStoreLimits": {"max_request_bytes": 100}}])
async def test_an_oversized_body_gets_its_413_however_it_is_sent(api, jp_http_port):
    def send(data):
        url = f"http://127.0.0.1:{jp_http_port}{api.base_url}api/chat-store/v1{MESSAGES}"
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(urllib.request.Request(url, data, api.headers))
        return refusal.value.code, json.load(refusal.value)["message"]

    fits = b'{"role": "user"}'.ljust(100)
    assert (await api("POST", MESSAGES, fits)).code == 201
    for data in (fits + b" ", fits * 200_000, iter([fits] * 1000)):
        code, message = await asyncio.to_thread(send, data)
        assert (code, "max_request_bytes" in message) == (413, True)
    assert (await api("POST", MESSAGES, fits * 2, expect_100_continue=True)).code == 413
    assert (await api.get(C))["message_count"] == 1


def registered(router):
    """Each rule of the running app that leads to a handler."""
    for rule in router.rules:
        if hasattr(rule.target, "rules"):
            yield from registered(rule.target)
        elif isinstance(rule.target, type):
            yield rule


@pytest.fixture
def every_request(api, jp_serverapp):
    """Each verb of each route that is ours, by its handler or by its place."""
    requests = []
    for rule in registered(jp_serverapp.web_app.default_router):
        pattern = getattr(rule.matcher, "regex", re.compile("")).pattern
        if "chat-store" in pattern or rule.target.__module__.startswith("jupyter_chat_store"):
            url = re.sub(r"\(\?P<(\w)\w*>[^)]*\)", r"\1", pattern).replace("(?:/.*)?", "/nothing")
            url = re.sub(r"[\\$]", "", url)
            assert rule.matcher.regex.match(url), f"No example could be made of {pattern}"
            path = url.removeprefix(api.base_url)
            requests += [(verb, path) for verb in rule.target.SUPPORTED_METHODS]
    assert len({path for _, path in requests}) > len(ROUTES)
    return requests


class Refusing(Authorizer):
    asked = None

    async def is_authorized(self, handler, user, action, resource):
        self.asked = (action, resource)
        return False


@pytest.mark.parametrize("open_server", [False, True])
@pytest.mark.parametrize("config", [{"ServerApp": {"authorizer_class": Refusing}}])
async def test_every_route_and_verb_refuses_the_logged_out_and_the_unauthorized(
    api, jp_serverapp, every_request, open_server
):
    settings, authorizer = jp_serverapp.web_app.settings, jp_serverapp.authorizer
    settings.update(allow_unauthenticated_access=open_server, disable_check_xsrf=True)
    for verb, path in every_request:
        authorizer.asked = None
        logged_out = await api(verb, path, headers={})
        if verb == "OPTIONS":
            # A browser's preflight has no credentials, and is told nothing.
            assert logged_out == (200, None), path
            continue
        assert (logged_out.code, authorizer.asked) == (403, None), (verb, path)
        assert verb == "HEAD" or logged_out.error == (403, "forbidden")
        assert (await api(verb, path)).code == 403, (verb, path)
        only_reads = verb in ("GET", "HEAD") or (verb == "POST" and path.endswith("/mcp"))
        action = "read" if only_reads else "write"
        assert authorizer.asked == (action, "chat-store"), (verb, path)


async def test_the_openapi_document_is_valid_and_describes_the_answers(api):
    document = await api.get("/openapi.json")
    validate(document)
    assert document["servers"] == [{"url": f"{api.base_url}api/chat-store/v1"}]
    await api.post(MESSAGES, {"id": "m", "role": "user", "generations": [{"input_tokens": 1}]})
    await api.ok("PATCH", f"{MESSAGES}/m", {"body": "edited"})
    await api.post(f"{C}/attachments?id=a&message_id=m", b"{}")
    assert list(document["paths"]) == list(ROUTES)
    for path, verbs in zip(PATHS, document["paths"].values(), strict=True):
        if "get" in verbs and not path.endswith(("/content", "/export")):
            schema = verbs["get"]["responses"]["200"]["content"]["application/json"]["schema"]
            jsonschema.validate(
                await api.get(path), schema | {"components": document["components"]}
            )


async def test_status_without_any_chat_host(api, caplog):
    status = await api.get("/status")
    assert status["database"] == {"state": "ok", "reason": None}
    adapters = status["capture"]["adapters"]
    assert {adapter["state"] for adapter in adapters.values()} == {"off"}
    assert "not installed" in adapters["jupyter-ai"]["reason"]
    (line,) = [r.message for r in caplog.get_records("setup") if "capture is off" in r.message]
    assert re.search("jupyterlab-chat .* and jupyter-ai", line)


@pytest.mark.sqlite
class TestBrokenDatabase:
    @pytest.fixture(
        params=[None, b"x", b"These are my notes.\n" * 100], ids=["folder", "byte", "text"]
    )
    def db_path(self, db_path, request):
        db_path.parent.mkdir()
        self.content = request.param
        db_path.mkdir() if request.param is None else db_path.write_bytes(request.param)
        return db_path

    async def test_jupyter_works_and_the_store_says_why_it_does_not(self, api, db_path):
        cause = "names a folder" if self.content is None else "not a database"
        await api.post("api/contents", {"type": "notebook"})
        for verb in ("GET", "POST"):
            response = await api(verb, "/conversations")
            assert response.error == (503, "database_unavailable")
            assert cause in response.json["message"]
        assert cause in (await api.get("/status"))["database"]["reason"]
        assert self.content is None or db_path.read_bytes() == self.content
        db_path.rename(db_path.with_name("moved"))

        async def recovered():
            return (await api("POST", "/conversations")).code == 201

        await eventually(recovered)


@pytest.mark.parametrize(
    "config",
    [{"ChatStore": {"db_url": url}} for url in ("mysql://me:hunter2@db/x", "hunter2", "sqlite://")],
)
async def test_an_unusable_url_is_named_but_never_repeated(api, caplog):
    reason = (await api.get("/status"))["database"]["reason"]
    assert "ChatStore.db_url" in reason
    logged = [record.message for record in caplog.get_records("setup") if record.levelno > 10]
    assert reason in logged
    assert "hunter2" not in "".join(logged)
