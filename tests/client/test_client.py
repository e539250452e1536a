"""The client against a real server."""

import asyncio
import json
import sys
from datetime import date

import httpx2
import pytest

from jupyter_chat_store import ChatStoreError, Message, connect
from jupyter_chat_store.client.decoding import decode
from tests.harness.local_server import free_port
from tests.support import DATA, needs, run


@pytest.fixture(autouse=True)
def retry_at_once(monkeypatch):
    monkeypatch.setattr("jupyter_chat_store.client.connection.BACKOFF", 0)


def bodies(messages):
    return [message.body for message in messages]


def refusal(call, *args, **kwargs):
    with pytest.raises(ChatStoreError) as caught:
        call(*args, **kwargs)
    return caught.value


def test_a_conversation_is_written_read_edited_and_deleted(client):
    chat = client.create("Penguins", tags=["birds"])
    question = chat.add("user", "How many?", metadata={"n": float("nan"), "half": "\ud800\0"})
    answer = chat.add("assistant", "Two kittiwakes")
    assert chat.message(question).metadata == {"n": "NaN", "half": "\ufffd\0"}
    assert chat.edit(answer, body="Three kittiwakes").edited
    assert bodies(chat.revisions(answer)) == ["Two kittiwakes"]
    chat.rate(answer, 1, "Right")
    assert chat.message(answer.id).feedback.comment == "Right"
    chat.rate(answer, None)
    assert chat.message(answer).feedback is None
    assert chat.context(last=1) == [{"role": "assistant", "content": "Three kittiwakes"}]
    assert [r.message_id for r in client.search("kittiwakes", since=date(2020, 1, 1))] == [
        answer.id
    ]
    assert bodies(chat.fork(question).messages()) == ["How many?"]
    assert chat.fork(before=question).messages() == []
    version = chat.update(pinned=True).version
    assert [found.id for found in client.list(tag="birds", pinned=True)] == [chat.id]
    chat.delete_message(question)
    assert [message.deleted for message in chat.changes(version)] == [True]
    assert chat.refresh().message_count == 1
    assert chat.restore() == "Penguins.chat"
    chat.delete()
    assert refusal(client.get, chat.id).reason == "conversation_not_found"
    assert client.status()["database"]["state"] == "ok"
    assert "/notebook" in client.openapi()["paths"]


def test_it_pages_by_itself(client, chat, monkeypatch):
    monkeypatch.setattr("jupyter_chat_store.client.connection.PAGE", 2)
    said = [f"skua {n}" for n in range(7)]
    chat.extend({"role": "assistant", "body": body} for body in said)
    assert bodies(chat.messages()) == bodies(chat.changes(0)) == said
    assert bodies(chat.messages(last=3)) == said[-3:]
    assert len({result.message_id for result in client.search("skua")}) == 7
    made = {client.create(tags=["paged"]).id for _ in range(5)}
    assert client.tags()["paged"] == 5
    assert {found.id for found in client.list(tag="paged")} == made
    assert len(client.list(tag="paged", limit=3)) == 3


def test_a_request_whose_answer_is_lost_happens_once(client, monkeypatch, tmp_path):
    send, sent = httpx2.HTTPTransport.handle_request, []

    def lose_every_first_answer(transport, request):
        response = send(transport, request)
        sent.append(request)
        if len(sent) % 2:
            response.close()
            raise httpx2.ReadError("lost")
        return response

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", lose_every_first_answer)
    (file := tmp_path / "mass.csv").write_bytes(b"a,b\n")
    chat = client.create(tags=["retried"])
    with chat.stream() as reply:
        reply.write("Once")
    attachment = chat.attach(file)
    chat.delete_message(chat.add("user", "Gone"))
    monkeypatch.undo()
    assert len(client.list(tag="retried")) == 1
    assert bodies(chat.messages()) == ["Once"]
    assert chat.attachments() == [attachment] == [chat.attachment(attachment)]
    assert (attachment.mime_type, chat.download(attachment)) == ("text/csv", b"a,b\n")
    chat.delete_attachment(attachment)
    assert chat.attachments() == []


def test_errors_say_what_is_wrong_and_never_show_the_token(server, client, chat):
    error = refusal(chat.add, "robot", "Hi")
    assert (error.status, error.reason) == (400, "invalid_field")
    assert "`role`" in str(error)
    assert "Invalid id" in str(refusal(client.get, "../status"))
    assert "add()" in str(refusal(chat.record, "text"))
    assert "`limit`" in str(refusal(client.list, limit=-1))
    assert "`url`" in str(refusal(connect, "localhost:8888"))
    url = f"http://{server.address}"
    assert "base URL" in str(refusal(connect(f"{url}/lab?token={server.token}").status))
    by_url = connect(f"{url}/?token={server.token}")
    assert by_url.get(chat.id).id == chat.id
    assert server.token not in repr(by_url)
    wrong = refusal(connect(url, "s3cret").status)
    away = refusal(connect(f"http://127.0.0.1:{free_port()}/?token=s3cret").status)
    assert (wrong.status, away.reason) == (403, "server_unreachable")
    assert "token=..." in str(wrong)
    assert "s3cret" not in f"{wrong!r} {away!r} {refusal(connect, url, 's3cret' + chr(0))!r}"


def test_unknown_fields_and_values_are_tolerated():
    call = {"finish_reason": "paused", "created_at": "2026-01-31T09:00:00Z", "joules": 3}
    message = decode({"role": "critic", "mood": 1, "cell": None, "generations": [call]}, Message)
    assert (message.role, message.generations[0].finish_reason) == ("critic", "paused")
    assert message.generations[0].created_at.year == 2026


def test_the_transcript_keeps_text_as_text(client):
    attack = "<img src=x onerror=alert(1)>"
    chat = client.create(attack)
    chat.add("user", attack, author={"name": attack}, tool_calls=[{"name": attack}])
    shown = chat._repr_mimebundle_()
    assert "<img" not in shown["text/html"]
    assert shown["text/html"].count("&lt;img") == shown["text/plain"].count(attack) == 4


def test_messages_and_usage_become_data_frames(client, chat):
    needs("pandas")
    assert chat.to_dataframe().empty
    chat.add("user", "Hi")
    chat.add("assistant", "Hello", generations=[{"model": "framed", "input_tokens": 5}])
    frame = chat.to_dataframe()
    assert frame["input_tokens"].isna().tolist() == [True, False]
    assert (frame.loc[2, "model"], frame.loc[2, "id"]) == ("framed", chat.messages()[1].id)
    usage = client.usage(by="model").to_dataframe()
    assert (usage.index.name, usage.loc["framed", "input_tokens"]) == ("model", 5)
    split = client.usage("conversation", then_by="model").to_dataframe()
    assert split.loc[(chat.id, "framed"), "input_tokens"] == 5
    assert split.loc[(chat.id, "framed"), "title"] == "Hi"
    assert client.usage("month", model="framed").total.calls == 1


def test_replies_become_a_data_frame_with_sums_over_their_calls(client):
    needs("pandas")
    chat = client.create(tags=["rated"])
    assert client.replies(tag="rated").to_dataframe()["created_at"].dt.year.empty
    call = {"model": "m", "parameters": {"seed": 1}, "cost_usd": 0.25, "duration_ms": 40}
    chat.add("user", "Why?")
    chat.rate(chat.add("assistant", "Because", generations=[call, call]), -1, "Too short")
    chat.extend([{"role": "assistant", "body": "More than one page"}] * 1000)
    [row] = client.replies(tag="rated", rating=-1).to_dataframe().to_dict("records")
    texts = {"prompt": "Why?", "reply": "Because", "comment": "Too short", "tags": ["rated"]}
    expected = call | texts | {"cost_usd": 0.5, "duration_ms": 80, "input_tokens": None}
    assert {name: row[name] for name in expected} == expected
    assert client.replies(tag="rated").to_dataframe()["rating"].isna().sum() == 1000


@pytest.mark.parametrize(
    ("ending", "status"), [(ValueError, "error"), (KeyboardInterrupt, "interrupted")]
)
def test_a_stream_is_stored_as_it_arrives_and_keeps_its_text(chat, ending, status):
    def write():
        with chat.stream() as reply:
            reply.write("Half")
            assert [(m.body, m.status) for m in chat.messages()] == [("Half", "streaming")]
            raise ending

    with pytest.raises(ending):
        write()
    assert [(m.body, m.status) for m in chat.messages()] == [("Half", status)]


def test_the_async_client_has_the_same_calls(server):
    async def use():
        async with connect(f"http://{server.address}", server.token, asynchronous=True) as store:
            chat = await store.create()
            await asyncio.gather(*(chat.add("user", "Hi") for _ in range(3)))
            async with chat.stream() as reply:
                await reply.write("Hello")
            return await (await chat.fork()).messages()

    assert bodies(asyncio.run(use())) == ["Hi", "Hi", "Hi", "Hello"]


def test_an_export_is_imported_again(client, chat, tmp_path):
    chat.add("user", "Petrels")
    assert b"Petrels" in chat.export("markdown")
    assert json.loads(chat.export("ipynb"))["nbformat"] == 4
    (file := tmp_path / "chat.json").write_bytes(chat.export())
    chat.delete()
    assert client.import_file(file).imported == 1
    assert bodies(chat.messages()) == ["Petrels"]


def test_importing_twice_doubles_nothing(client):
    file = DATA / "attachment-edit-delete.chat"
    assert client.import_file(file, branches=True).imported == 1
    again = client.import_file(file.read_bytes(), name=file.name)
    assert (again.imported, again.unchanged, again.skipped) == (0, 1, [])


def test_the_client_loads_no_optional_package():
    loaded = run(sys.executable, "-c", "import sys, jupyter_chat_store; print(*sys.modules)")
    assert not {"pandas", "IPython", "langchain_core"} & set(loaded.split())
