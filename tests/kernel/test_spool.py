"""`recording()`, the spool and its intake, with calls made as a listener makes them."""

import asyncio
import contextvars
import errno
import json
import logging
import multiprocessing
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

from jupyter_chat_store import paused, recording
from jupyter_chat_store.errors import InvalidInputError, NotFoundError
from jupyter_chat_store.kernel.origin import Route
from jupyter_chat_store.kernel.spooling import SPOOLER, Spooler
from jupyter_chat_store.listeners.calls import Call, active_recorder
from jupyter_chat_store.listeners.chunks import Assembly
from jupyter_chat_store.listeners.messages import reply_of
from jupyter_chat_store.listeners.registry import LISTENERS
from jupyter_chat_store.spool import files
from jupyter_chat_store.spool.entries import Origin
from jupyter_chat_store.spool.writer import WRITER, Writer
from jupyter_chat_store.transfer.intake import Intake, folder_of
from tests.cli.running import command_line
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.support import needs, run


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def response(message, tokens=7):
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    usage = {"prompt_tokens": 12, "completion_tokens": tokens}
    return {"object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}


def ask(*prompt, answer=None, secrets=(), is_open=False):
    call = Call(active_recorder(), "openai", "openai", "m", list(prompt))
    call.secrets += secrets
    call.awaits_litellm = is_open
    call.read(response(answer or assistant(f"Re: {prompt[-1]['content']}")))
    call.finish()
    return call


def restart():
    """Forget all that this process has heard."""
    vars(SPOOLER).update(vars(Spooler()))
    vars(WRITER).update(vars(Writer()))


@pytest.fixture(autouse=True)
def spool(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    monkeypatch.delenv("JUPYTER_CHAT_STORE_DB_URL", raising=False)
    monkeypatch.setattr("jupyter_chat_store.kernel.origin._commands_above", list)
    monkeypatch.setattr("jupyter_chat_store.kernel.spooling._MODEL_CLIENTS", ())
    restart()
    yield files.spool_folder()
    restart()
    for listener in LISTENERS:
        listener.stop()


def waiting(spool):
    return sorted(spool.glob("*/*.json"))


def intake_of(store):
    async def place(origin):
        return origin

    return Intake(store, place, logging.getLogger())


async def take_in(store):
    intake = intake_of(store)
    await intake.take_in()
    await intake.close()


async def stored(store, conversation_id="c"):
    await take_in(store)
    return await store.all_messages(conversation_id)


async def said(store, conversation_id="c"):
    return [message.body for message in await stored(store, conversation_id)]


async def test_a_block_makes_and_labels_its_conversation(store, spool):
    with recording(title="Prompt v2", tags=["eval"], metadata={"split": "dev"}) as block:
        ask(user("Hi"))
    assert await said(store, block.id) == ["Hi", "Re: Hi"]
    with recording(block.id, tags=["again"], metadata={"seed": 1}):
        ask(user("Hi"))
    assert len(await said(store, block.id)) == 4
    found = await store.get_conversation(block.id)
    assert (found.title, found.tags) == ("Prompt v2", ["eval", "again"])
    assert (found.metadata, found.usage.calls) == ({"split": "dev", "seed": 1}, 2)
    assert not waiting(spool)


@pytest.mark.parametrize("wrong", [{"id": "a/b"}, {"id": ""}, {"tags": "eval"}, {"metadata": []}])
def test_a_wrong_argument_is_refused_before_the_block_runs(wrong):
    with pytest.raises(InvalidInputError, match=next(iter(wrong))), recording(**wrong):
        pass


async def test_each_reply_follows_its_own_prompt_and_system_prompt_among_threads(store):
    def job(n):
        ask(*[system(f"v{n % 3}")] * bool(n % 3), user(str(n)))

    with ThreadPoolExecutor(12) as pool:
        with recording("c"):
            list(pool.map(job, range(60)))
        await take_in(store)
        with recording("c"):
            list(pool.map(job, range(60, 120)))
        list(pool.map(job, range(120, 140)))
    messages = await stored(store)
    prompts, under, answered = {m.id: m.body for m in messages}, "", []
    for message in messages:
        if message.role == "system":
            assert message.body != under
            under = message.body
        elif message.role == "assistant":
            answered.append(n := int(prompts[message.reply_to]))
            assert (message.body, under) == (f"Re: {n}", f"v{n % 3}" * bool(n % 3))
    assert sorted(answered) == list(range(120))


async def test_tasks_and_threads_stay_with_their_own_block(store):
    async def job(name):
        with recording(name):
            await asyncio.sleep(0)
            await asyncio.get_running_loop().run_in_executor(None, ask, user(name))
            thread = threading.Thread(target=ask, args=[user(f"{name} thread")])
            thread.start()
            with paused():
                await asyncio.to_thread(ask, user("Secret"))
            await asyncio.to_thread(thread.join)

    await asyncio.gather(job("a"), job("b"))
    for name in "ab":
        assert (await said(store, name))[::2] == [name, f"{name} thread"]


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
async def test_forked_children_record_into_their_parents_block(store):
    fork = multiprocessing.get_context("fork")
    with recording("c"):
        children = [fork.Process(target=ask, args=[system("S"), user(str(n))]) for n in range(3)]
        for child in children:
            child.start()
        for child in children:
            child.join()
    assert sorted(await said(store)) == ["0", "1", "2", "Re: 0", "Re: 1", "Re: 2", "S"]


async def test_what_was_said_in_a_pause_never_reaches_the_spool(store, spool):
    history = [user("Secret"), assistant("Reworded secret"), user("Unanswered secret")]
    with recording("c"):
        with paused():
            ask(history[0])
            ask(*history)
        ask(*history, user("Open"))
    assert b"ecret" not in waiting(spool)[0].read_bytes()
    assert await said(store) == ["Open", "Re: Open"]


async def test_unheard_history_is_kept_only_if_it_is_known_to_be_examples(store, monkeypatch):
    examples = [user("Good"), assistant("positive"), user("Fine"), assistant("positive")]
    texts = [message["content"] for message in examples]
    for _ in range(2):
        restart()
        with recording("c"):
            ask(*examples, user("A"))
            ask(*examples, user("B"))
    assert await said(store) == [*texts, *["A", "Re: A", "B", "Re: B"] * 2]

    restart()
    monkeypatch.setattr("jupyter_chat_store.kernel.spooling._MODEL_CLIENTS", ("sys",))
    marked = [m | {"name": f"example_{m['role']}"} for m in examples]
    for name, keep, history, kept in [
        ("unknown", False, examples, []),
        ("marked", False, marked, texts),
        ("asked", True, examples, texts),
    ]:
        with recording(name, keep_history=keep):
            ask(*history, user("C"))
        *sent, reply = await stored(store, name)
        assert [message.body for message in sent] == [*kept, "C"]
        assert reply.metadata.get("omitted_history") == (None if kept else 4)


WRITTEN = """
QUESTIONS, LABELS = ["Secret", "Other"], ["positive", "negative"]
EXAMPLES = [{"role": "user", "content": "Good"}, {"role": "assistant", "content": "positive"}]
PAIRS = [("Bad", "negative")]
ask("Pasted")
HISTORY = [user("Pasted"), assistant("neutral")]
"""


async def test_examples_that_are_written_in_the_program_are_kept(store, monkeypatch):
    monkeypatch.setattr("jupyter_chat_store.kernel.program._sources", lambda: ["?!", WRITTEN])
    history = [user("Good"), assistant("positive"), user("Bad"), assistant("negative")]
    SPOOLER.missed()
    with recording("c"):
        for text in "AB":
            said = [user("Secret"), assistant("positive"), user("Pasted"), assistant("neutral")]
            ask(*history, *said, user(text))
    messages = await stored(store)
    assert [m.body for m in messages[:5]] == ["Good", "positive", "Bad", "negative", "A"]
    assert [m.metadata.get("omitted_history") for m in messages[5:]] == [4, None, 4]


@pytest.mark.parametrize(
    ("cell", "is_kept"),
    [
        ("import json, httpx2\nfrom os import path\nMODEL = 'm'", True),
        ("import httpx2\nhttpx2.post('url')", False),
        ("from tests import support", False),
        ("get_ipython().run_line_magic('run', 'earlier.py')", False),
    ],
)
async def test_history_is_kept_if_only_imports_ran_before_the_extension(
    store, monkeypatch, cell, is_kept
):
    load = "get_ipython().run_line_magic('load_ext', 'jupyter_chat_store')\nask()"
    monkeypatch.setattr("jupyter_chat_store.kernel.program._sources", lambda: [f"{cell}\n{load}"])
    monkeypatch.setattr("jupyter_chat_store.kernel.spooling._MODEL_CLIENTS", ("sys",))
    SPOOLER.listen("the extension")
    with recording("c"):
        ask(user("Loaded"), assistant("from a file"), user("A"))
    assert ("Loaded" in await said(store)) == is_kept


@pytest.mark.parametrize("gap", ["none", "between blocks", "beside the block", "in a pause"])
async def test_history_is_left_out_after_a_call_may_have_been_missed(store, monkeypatch, gap):
    with recording("c"):
        if gap == "between blocks":
            monkeypatch.setattr("jupyter_chat_store.kernel.spooling._MODEL_CLIENTS", ("sys",))
    if gap == "between blocks":
        ask(user("Earlier"))
    with recording("c"):
        if gap == "beside the block":
            contextvars.Context().run(ask, user("Earlier"))
        elif gap == "in a pause":
            with paused():
                pass  # No listener hears a model that runs in this very process.
        ask(user("Earlier"), assistant("Yes"), user("A"))
    assert ("Earlier" in await said(store)) == (gap == "none")


def test_a_read_waits_only_for_a_report_that_is_due_and_only_once(monkeypatch):
    naps = []
    monkeypatch.setattr("jupyter_chat_store.kernel.spooling.time.sleep", naps.append)
    with recording("c"):
        Call(active_recorder(), "openai", None, None, "Never read")
        Call(active_recorder(), "litellm", None, None, "Never read").is_on_the_wire = True
        SPOOLER.flush(0.01)
        assert not naps
        ask(user("Never reported"), is_open=True)
        SPOOLER.flush(0.01)
        assert naps
        naps.clear()
        SPOOLER.flush(0.01)
        assert not naps


async def test_a_stream_that_is_read_on_after_an_interrupt_is_complete(store):
    body = {"model": "m", "messages": [user("A")], "stream": True}
    with (
        ScriptedModel(lambda _: Reply("One two")) as model,
        httpx2.Client(trust_env=False) as client,
    ):
        request = client.build_request("POST", f"{model.url}/v1/chat/completions", json=body)
        with suppress(KeyboardInterrupt), recording("c"):
            response = client.send(request, stream=True)
            raise KeyboardInterrupt
        assert (await stored(store))[-1].status == "interrupted"
        response.read()
    reply = (await stored(store))[-1]
    assert (reply.status, reply.body) == ("complete", "One two")


async def test_the_start_of_a_stream_that_arrived_whole_is_the_same_call_with_its_tokens(store):
    body = {"model": "m", "messages": [user("A")], "stream": True}
    body["stream_options"] = {"include_usage": True}
    with ScriptedModel(lambda _: Reply("One two")) as model, recording("c"):
        answer = httpx2.post(f"{model.url}/v1/chat/completions", json=body, trust_env=False)
    assembly = Assembly()
    for line in filter(None, answer.text.splitlines()):
        if assembly.add(json.loads(line.removeprefix("data:"))):
            break
    (by_hand,) = reply_of(assembly.call()).generations
    (heard,) = (await stored(store))[-1].generations
    assert heard.output_tokens
    assert (by_hand.id, by_hand.output_tokens) == (heard.id, heard.output_tokens)


async def test_a_reply_after_a_tool_answers_the_prompt_that_began_the_loop(store):
    tool = {"id": "call_0", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
    asked = {"role": "assistant", "tool_calls": [tool]}
    with recording("c"):
        for name in "AB":
            ask(user(name), answer=asked)
        for name in "AB":
            ask(user(name), asked, {"role": "tool", "tool_call_id": "call_0", "content": name * 2})
    messages = await stored(store)
    assert [m.body for m in messages] == ["A", "", "B", "", "AA", "Re: AA", "BB", "Re: BB"]
    assert [m.reply_to for m in messages[5::2]] == [messages[0].id, messages[2].id]


async def test_a_call_is_stored_once_however_often_it_is_taken_in(store, make_store, spool):
    with recording("c"):
        for n in range(30):
            ask(system(f"v{n % 2}"), user(str(n)))
    copy = shutil.copytree(spool, spool.with_name("copy"))
    await asyncio.gather(*(take_in(make_store()) for _ in range(3)))
    shutil.copytree(copy, spool, dirs_exist_ok=True)  # As after a kill between commit and delete.
    assert len(await said(store)) == 90

    await store.delete_conversation("c")
    shutil.copytree(copy, spool, dirs_exist_ok=True)
    with pytest.raises(NotFoundError):
        await stored(store)
    assert ((await store.usage()).total.calls, waiting(spool)) == (30, [])


@pytest.mark.parametrize("is_taken_between", [False, True])
async def test_a_later_report_supersedes_the_first(store, spool, is_taken_between):
    with recording("c", title="Late"):
        call = ask(user("Hi"), is_open=True)
    first = {file: file.read_bytes() for file in waiting(spool)}
    if is_taken_between:
        await take_in(store)
    call.read(response(assistant("Re: Hi"), tokens=99))
    call.library_id, call.awaits_litellm = "an-id-that-came-late", False
    call.changed()
    await take_in(store)
    for file, content in first.items():
        file.write_bytes(content)
    assert [m.usage.output_tokens for m in await stored(store)] == [None, 99]
    total = (await store.usage()).total
    assert (total.calls, total.output_tokens) == (1, 99)
    assert (await store.get_conversation("c")).title == "Late"


async def test_a_damaged_file_is_set_aside_and_holds_up_no_other(store, spool):
    with recording("c"):
        for text in "ABC":
            ask(user(text))
    torn, refused, _ = waiting(spool)
    torn.write_bytes(torn.read_bytes()[:100])
    entry = json.loads(refused.read_bytes())
    refused.write_text(json.dumps(entry | {"question": entry["question"] * 2}))
    assert await said(store) == ["C", "Re: C"]
    assert len(list(spool.glob("*/*.refused"))) == 2


async def test_a_kernels_calls_wait_for_its_store_and_get_its_servers_masks(
    store, make_store, tmp_path, monkeypatch
):
    route = Route(folder_of(store), Origin(patterns=[r"\d{3}-\d{4}"]))
    monkeypatch.setattr("jupyter_chat_store.kernel.origin.Process.route", lambda _: route)
    with recording("c", title="555-0100"):
        ask(user("Ring 555-0100"))
    other = make_store(db_url=f"sqlite:///{tmp_path}/other.sqlite")
    await take_in(other)
    assert (await other.usage()).total.calls == 0
    assert await said(store) == ["Ring [redacted]", "Re: Ring [redacted]"]
    assert (await store.get_conversation("c")).title == "[redacted]"


async def test_two_stores_do_not_share_out_one_scripts_calls(store, make_store, tmp_path):
    running = intake_of(store)
    with recording("c"):
        ask(user("A"))
        await running.take_in()
        ask(user("B"))
    await take_in(make_store(db_url=f"sqlite:///{tmp_path}/other.sqlite"))
    assert (await said(store))[::2] == ["A", "B"]
    await running.close()


def test_the_spool_is_private_and_has_no_credentials(spool):
    key = "a-key-that-is-in-use"
    with recording(metadata={"api_key": key}):
        ask(system(key), user(key), secrets=[key])
    (file,) = waiting(spool)
    assert key.encode() not in file.read_bytes()
    if os.name == "posix":
        modes = [path.stat().st_mode & 0o777 for path in (file, file.parent, spool)]
        assert modes == [0o600, 0o700, 0o700]


async def test_a_full_spool_warns_once_and_recovers(store, spool, monkeypatch, caplog):
    monkeypatch.setattr(files, "MAX_BYTES", 3 * 4096)
    monkeypatch.setattr("jupyter_chat_store.spool.writer._SECONDS_BETWEEN_MEASURES", 0)
    with recording("c"):
        for text in "ABCDE":
            ask(user(text))
        await take_in(store)
        ask(user("F"))
    assert (await said(store))[::2] == list("ABCF")
    assert caplog.text.count("at its limit") == 1


def test_a_full_disk_warns_once_and_leaves_nothing(spool, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pathlib.Path.replace", full)
    with recording():
        assert [ask(user(text)).text for text in "AB"] == ["Re: A", "Re: B"]
    assert caplog.text.count("No space left") == 1
    assert not list(spool.glob("*/*"))


def gemini_turn(role, *parts):
    return {"role": role, "parts": [{"text": p} if isinstance(p, str) else p for p in parts]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/v1/messages",
            {
                "system": "Be brief",
                "messages": [
                    user("Secret"),
                    assistant([{"type": "tool_use", "id": "t", "name": "weigh", "input": {}}]),
                    user([{"type": "tool_result", "tool_use_id": "t", "content": "5 kg"}]),
                ],
            },
        ),
        (
            "/v1/responses",
            {
                "instructions": "Be brief",
                "input": [
                    user("Secret"),
                    {"type": "function_call", "call_id": "t", "name": "weigh", "arguments": "{}"},
                    {"type": "function_call_output", "call_id": "t", "output": "5 kg"},
                ],
            },
        ),
        (
            "/v1beta/models/m:generateContent",
            {
                "systemInstruction": gemini_turn("system", "Be brief"),
                "contents": [
                    gemini_turn("user", "Secret"),
                    gemini_turn("model", {"functionCall": {"name": "weigh", "id": "t"}}),
                    gemini_turn("model", "Wait"),
                    gemini_turn(
                        "user", {"functionResponse": {"name": "weigh", "response": "5 kg"}}
                    ),
                ],
            },
        ),
    ],
    ids=["anthropic", "responses", "gemini"],
)
async def test_each_api_gives_its_system_prompt_and_question(store, path, body):
    with ScriptedModel(lambda _: Reply("Heavy")) as model, recording("c"):
        with paused():
            ask(user("Secret"))
        for _ in range(2):
            httpx2.post(model.url + path, json=body | {"model": "m"}, trust_env=False)
    messages = await stored(store)
    assert [m.body for m in messages] == ["Be brief", *["5 kg", "Heavy"] * 2]
    assert messages[1].tool_call_id == messages[3].tool_call_id == "t"


@pytest.mark.slow
async def test_the_openai_sdk_with_a_retry_an_embedding_and_an_abandoned_stream(store):
    needs("openai")
    import openai

    replies = [Reply("Busy", status=503), Reply("One"), Reply(), Reply("Two and more")]
    with ScriptedModel(lambda _: replies.pop(0)) as model, recording("c"):
        client = openai.OpenAI(base_url=f"{model.url}/v1", api_key="none")
        client.chat.completions.create(model="m", messages=[system("S"), user("A")])
        client.embeddings.create(model="m", input="Text")
        stream = client.chat.completions.create(
            model="m", messages=[system("S"), user("B")], stream=True
        )
        next(stream)
    *_, reply = messages = await stored(store)
    assert [m.body for m in messages[:-1]] == ["S", "A", "One", "Text", "", "B"]
    assert (reply.status, reply.body[:3]) == ("interrupted", "Two")
    list(stream)
    *_, reply = await stored(store)
    assert (reply.status, reply.body) == ("complete", "Two and more")
    assert (await store.usage()).total.calls == 3
    client.close()


SCRIPT = """
import os
from jupyter_chat_store import recording
from jupyter_chat_store.listeners.calls import Call, active_recorder
with recording(os.path.basename(os.path.dirname(__file__))):
    Call(active_recorder(), "openai", None, None, "Ring 555-0100").finish()
    os._exit(0)
"""


def test_a_command_takes_in_what_dead_scripts_left_and_doctor_only_counts_it(
    tmp_path, spool, capsys, monkeypatch
):
    for name in ("open", "private"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "job.py").write_text(SCRIPT)
        run(sys.executable, tmp_path / name / "job.py")
    command = command_line(capsys, monkeypatch)
    monkeypatch.chdir(tmp_path / "private")
    findings = command("doctor", "--json")
    assert any("2 calls waiting" in finding["detail"] for finding in findings)
    traits = "--ChatCapture.exclude=private", r"--ChatStore.redact_patterns=\d{3}-\d{4}"
    listed = command("list", "--json", *traits)
    assert [(c["id"], c["title"]) for c in listed] == [("open", "Ring [redacted]")]
    assert not waiting(spool)
