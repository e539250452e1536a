"""A program written for 0.1.0's client and routes. Never change it to suit a later release.

Its arguments are a server's URL and token.
"""

import asyncio
import json
import sys
import urllib.error
import urllib.request
import uuid

import jupyter_chat_store
from jupyter_chat_store import ChatStoreError, Conversation, Generation, Message, connect
from jupyter_chat_store.kernel import AsyncChat, AsyncStore, Chat, Store

URL, TOKEN = sys.argv[1:]
# Keeps this run's data apart from that of other runs on the same server.
WORD = f"w{uuid.uuid4().hex}"
RESPONSE = {
    "id": f"response-{WORD}",
    "object": "chat.completion",
    "model": WORD,
    "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "Three."}}],
    "usage": {"prompt_tokens": 7, "completion_tokens": 2},
}


def failure_of(call, *args, **kwargs):
    try:
        call(*args, **kwargs)
    except ChatStoreError as error:
        return error.status, error.reason
    return None


def use_messages(store):
    chat = store.create("Penguins", tags=[WORD], metadata={"z": 1, "a": None})
    assert isinstance(chat, Chat)
    assert isinstance(chat.info, Conversation)
    prompt = chat.add("user", f"How many {WORD}?", metadata={"cell": 1})
    reply = chat.record(RESPONSE, reply_to=prompt.id)
    assert (reply.seq, reply.body, reply.usage.input_tokens) == (2, "Three.", 7)
    assert reply.metadata["generation_info"]["model"] == WORD
    assert chat.context(last=2, max_tokens=1000) == [
        {"role": "user", "content": f"How many {WORD}?"},
        {"role": "assistant", "content": "Three."},
    ]

    call = Generation(provider="acme", model="m", input_tokens=1_000_000, output_tokens=0)
    priced, masked = chat.extend(
        [Message(role="assistant", generations=[call]), {"role": "user", "body": "I am ID-1234."}]
    )
    assert (priced.usage.cost_usd, masked.body) == (1, "I am [redacted].")
    with chat.stream(author={"name": "Bot"}) as stream:
        assert [stream.write(piece) for piece in ("Hel", "lo")] == ["Hel", "lo"]
    assert (stream.message.body, stream.message.status) == ("Hello", "complete")

    version = chat.refresh().version
    assert chat.edit(masked, body="Never mind.").edited
    assert [revision.body for revision in chat.revisions(masked)] == ["I am [redacted]."]
    chat.rate(reply, 1, "Right")
    assert chat.message(reply.id).feedback.comment == "Right"
    chat.delete_message(priced)
    assert [message.id for message in chat.changes(version)] == [masked.id, reply.id, priced.id]
    assert [message.seq for message in chat.messages()] == [1, 2, 4, 5]
    assert [message.seq for message in chat.messages(last=3, include_deleted=True)] == [3, 4, 5]
    assert failure_of(chat.message, priced) == (404, "message_deleted")
    assert failure_of(chat.add, "user", "Other", id=prompt.id) == (409, "id_taken")
    assert failure_of(chat.add, "robot") == (400, "invalid_field")
    return chat


def use_attachments(chat):
    file = chat.attach(b"a,b", name="birds.csv", message=chat.messages()[0])
    assert (file.mime_type, file.size, chat.download(file)) == ("text/csv", 3, b"a,b")
    assert chat.attachments() == [chat.attachment(file.id)] == chat.messages()[0].attachments
    chat.delete_attachment(file)
    assert chat.attachments() == []
    assert failure_of(chat.attach, b"x" * 1001) == (413, "too_large")


def use_the_whole_store(store, chat):
    assert chat.update(title="Birds", pinned=True).title == "Birds"
    assert [found.id for found in store.list(tag=WORD, pinned=True, limit=5)] == [chat.id]
    assert store.tags()[WORD] == 1
    (hit,) = store.search(WORD, role="user", tag=WORD, since="2020-01-01")
    assert (hit.conversation_id, hit.seq, hit.title) == (chat.id, 1, "Birds")
    assert failure_of(store.search, "x" * 41) == (400, "query_too_long")
    (row,) = (row for row in store.usage(by="model", tz="UTC").rows if row.key == WORD)
    assert (row.calls, row.output_tokens, row.thumbs_up) == (1, 2, 1)
    assert store.status()["version"]

    fork = chat.fork(chat.messages()[1], title="Fork")
    assert (fork.info.forked_from.conversation_id, len(fork.messages())) == (chat.id, 2)
    assert fork.restore().endswith(".chat")
    for format_ in ("json", "markdown", "ipynb", "chat", "openai"):
        assert b"Three." in chat.export(format_)
    exported, before = chat.export(), chat.messages()
    chat.delete()
    assert failure_of(store.get, chat.id) == (404, "conversation_not_found")
    report = store.import_file(exported, name="birds.json")
    assert (report.imported, report.skipped) == (1, [])
    assert store.get(chat.id).messages() == before


async def use_the_async_client():
    async with connect(URL, token=TOKEN, asynchronous=True) as store:
        chat = await store.create()
        assert isinstance(store, AsyncStore)
        assert isinstance(chat, AsyncChat)
        await chat.add("user", "Hi")
        async with chat.stream() as stream:
            await stream.write("Hello")
        assert [message.body for message in await chat.messages()] == ["Hi", "Hello"]


def request(method, route, body=None):
    sent = urllib.request.Request(
        f"{URL}api/chat-store/v1{route}",
        data=None if body is None else json.dumps(body).encode(),
        headers={"Authorization": f"token {TOKEN}"},
        method=method,
    )
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, json.loads(response.read() or "null")


def use_the_routes():
    conversation = f"/conversations/{WORD}"
    messages = f"{conversation}/messages"
    assert [request("POST", "/conversations", {"id": WORD})[0] for _ in range(2)] == [201, 200]
    message = {"id": "m", "role": "assistant", "status": "streaming"}
    assert [request("POST", messages, message)[0] for _ in range(2)] == [201, 200]
    assert request("POST", f"{messages}/m/deltas", {"index": 0, "text": "Hi"})[1]["body"] == "Hi"
    status, error = request("POST", f"{messages}/m/deltas", {"index": 5, "text": "!"})
    assert (status, error["reason"]) == (409, "delta_gap")
    status, stored = request("PATCH", f"{messages}/m", {"status": "complete"})
    assert request("POST", messages, stored | {"id": "copy"})[0] == 201
    page = request("GET", f"{messages}?limit=1&before=2")[1]
    assert (page["messages"], page["has_more"]) == ([stored], False)
    assert request("DELETE", conversation) == (204, None)


with connect(URL, TOKEN, timeout=30) as store:
    assert isinstance(store, Store)
    chat = use_messages(store)
    use_attachments(chat)
    use_the_whole_store(store, chat)
asyncio.run(use_the_async_client())
use_the_routes()
print(json.dumps({"package": jupyter_chat_store.__file__}))
