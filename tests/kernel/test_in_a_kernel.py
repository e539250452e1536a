"""Real kernels and real model libraries. Only the model's endpoint is scripted."""

import json
import os
import sys

import nbformat
import pytest

from tests.harness.local_server import API_KEY, STORE, LocalServer, wait_for
from tests.kernel.notebook import Notebook
from tests.support import PROJECT, locked, needs, run

pytestmark = pytest.mark.slow

LOAD = """
%load_ext jupyter_chat_store
from jupyter_chat_store import connect, paused, recording
store = connect()
"""
LIBRARIES = """
import anthropic, litellm, openai
from langchain_anthropic import ChatAnthropic
from langchain_litellm import ChatLiteLLM
GPT, CLAUDE = "gpt-4o-mini", "claude-haiku-4-5"
def user(text): return {"role": "user", "content": text}
def ask(*messages, model=GPT, **options):
    return litellm.completion(model=model, messages=list(messages), **options)
"""
# For the tests that start kernels of their own: it loads far quicker than a provider's library.
FAKE = """
from langchain_core.language_models import FakeListChatModel
llm = FakeListChatModel(responses=["Yes"])
"""
# The command line of a program that records one call.
CHILD = """[sys.executable, '-c', '''
from jupyter_chat_store import record_generation, recording
with recording(): record_generation({})
''']"""


@pytest.fixture(scope="module")
def shared(server):
    for package in ("litellm", "langchain_anthropic", "langchain_litellm"):
        needs(package)
    notebook = Notebook(server, "shared.ipynb")
    notebook.run(LOAD + LIBRARIES)
    yield notebook
    notebook.stop()


@pytest.fixture
def notebook(shared):
    shared.run("store.notebook().delete()")
    return shared


def recorded(notebook):
    notebook.run("_ = store.notebook()")
    return notebook.server.messages(notebook.path)


def said(messages):
    return [message["body"] for message in messages]


def test_the_ai_magic_is_recorded_with_its_cell_and_without_its_history(notebook):
    needs("jupyter_ai_magic_commands")
    notebook.run("%load_ext jupyter_ai_magic_commands")
    for cell, prompt in enumerate(["One", "Two", "One"]):
        notebook.run(f"%%ai openai/gpt-4o-mini\n{prompt}", f"c{cell}")
    messages = recorded(notebook)
    assert [m["body"].strip() for m in messages[::2]] == ["One", "Two", "One"]
    assert [m["cell"]["id"] for m in messages] == ["c0", "c0", "c1", "c1", "c2", "c2"]
    prompt, reply = messages[:2]
    assert (reply["reply_to"], reply["cell"]["path"]) == (prompt["id"], "shared.ipynb")
    assert reply["metadata"]["generation_info"]["usage"]["prompt_tokens"] == 12
    assert reply["generations"][0]["request_id"].startswith("req_")


@pytest.mark.parametrize(
    "call",
    [
        "ask(user('Hi'), model=CLAUDE)",
        "list(ask(user('Hi'), stream=True, stream_options={'include_usage': True}))",
        "await litellm.acompletion(model=GPT, messages=[user('Hi')])",
        "ChatLiteLLM(model=GPT).invoke('Hi')",
        "await ChatAnthropic(model=CLAUDE).ainvoke('Hi')",
        "list(ChatAnthropic(model=CLAUDE).stream('Hi'))",
        "from threading import Thread\nt = Thread(target=ask, args=[user('Hi')]); t.start()\n"
        "t.join()",
    ],
)
def test_each_way_of_calling_is_recorded_once(notebook, call):
    notebook.run(call, "here")
    messages = recorded(notebook)
    assert [(m["body"], m["cell"]["id"]) for m in messages] == [("Hi", "here"), ("Re: Hi", "here")]
    assert (messages[1]["usage"]["calls"], messages[1]["usage"]["input_tokens"]) == (1, 12)


def test_a_loop_with_tools_stores_each_message_once(notebook):
    notebook.run("""
history = [{"role": "system", "content": "Be brief"}, user("use a tool")]
history.append(asked := ask(*history).choices[0].message)
history.append({"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "5 kg"})
for n in range(3):
    history += [ask(*history).choices[0].message.model_dump(), user(f"Q{n}")]
""")
    messages = recorded(notebook)
    rest = ["Re: 5 kg", "Q0", "Re: Q0", "Q1", "Re: Q1"]
    assert said(messages) == ["Be brief", "use a tool", "", "5 kg", *rest]
    assert messages[2]["tool_calls"][0]["id"] == messages[3]["tool_call_id"]


def test_failed_and_interrupted_calls_are_recorded_as_such(notebook, model):
    notebook.send("ask(user('fail'))")
    assert "No such luck" in notebook.outputs()["error"]
    notebook.send("ask(user('hang'))")
    wait_for(lambda: "hang" in json.dumps(model.requests[-1]), "the call")
    notebook.server.request("POST", f"{notebook.kernel}/interrupt", {})
    assert "KeyboardInterrupt" in notebook.outputs()["error"]
    assert [m["status"] for m in recorded(notebook)[1::2]] == ["error", "interrupted"]


def test_an_unread_stream_holds_up_no_later_call(notebook):
    notebook.run("stream = ask(user('Slow'), stream=True); ask(user('Quick'))")
    wait_for(lambda: notebook.server.messages(notebook.path), "the later call")
    notebook.run("list(stream)")
    assert said(recorded(notebook)) == ["Quick", "Re: Quick", "Slow", "Re: Slow"]


def test_a_key_in_a_prompt_is_masked(notebook):
    notebook.run(f"ask(user('Is {API_KEY} good?'))")
    assert said(recorded(notebook)) == ["Is [redacted] good?", "Re: Is [redacted] good?"]


def test_resent_reasoning_and_tool_calls_are_masked_and_stored_once(notebook):
    notebook.run(f"""
from jupyter_chat_store.listeners.calls import Call, active_recorder
history = [
    user("Which key?"),
    dict(type="reasoning", summary=[dict(text="Is it {API_KEY}?")]),
    dict(type="mcp_call", id="m", name="read", arguments="{API_KEY}", output="{API_KEY}"),
    dict(type="reasoning", summary=[dict(text="It is.")]),
]
with recording(store.notebook().id, keep_history=True):
    for question in ("Sure?", "Really?"):
        Call(active_recorder(), "litellm", None, None, [*history, user(question)]).finish()
""")
    sent = [message for message in recorded(notebook) if not message["generations"]]
    assert [m["reasoning"] for m in sent] == [None, "Is it [redacted]?", None, "It is.", None, None]
    (call,) = sent[2]["tool_calls"]
    assert (call["arguments"], call["result"]) == ("[redacted]", "[redacted]")


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_a_cell_goes_on_while_the_server_is_frozen(notebook):
    notebook.run(f"""
import os, signal
os.kill({notebook.server.process.pid}, signal.SIGSTOP)
try:
    ask(user("Frozen"))
finally:
    os.kill({notebook.server.process.pid}, signal.SIGCONT)
""")
    assert said(recorded(notebook)) == ["Frozen", "Re: Frozen"]


def test_calls_wait_out_an_outage(notebook):
    with locked(notebook.server.database):
        for n in range(3):
            notebook.run(f"ask(user('Away {n}'))")
        wait_for(lambda: "calls are held up" in notebook.server.log.read_text(), "the outage")
    wait_for(lambda: len(notebook.server.messages(notebook.path)) == 6, "catching up")
    assert said(recorded(notebook))[::2] == ["Away 0", "Away 1", "Away 2"]


def test_reloading_doubles_nothing_and_unloading_stops(notebook):
    notebook.run("%reload_ext jupyter_chat_store\nask(user('On'))", "same")
    notebook.run("%unload_ext jupyter_chat_store\nask(user('Off'))")
    notebook.run(LOAD)
    messages = recorded(notebook)
    assert (said(messages), messages[0]["cell"]["id"]) == (["On", "Re: On"], "same")


def test_off_the_record_magics_are_not_stored_from_a_later_one(notebook, model):
    needs("jupyter_ai_magic_commands")
    magic = "get_ipython().run_cell('%%ai openai/gpt-4o-mini\\n{}')".format
    notebook.run("%load_ext jupyter_ai_magic_commands\n%ai reset\n%unload_ext jupyter_chat_store")
    notebook.run(magic("Unloaded"))
    notebook.run(LOAD)
    notebook.run("with paused(): " + magic("Paused"))
    notebook.run(magic("Open"))
    assert len(model.requests[-1]["messages"]) == 5
    assert [body.strip() for body in said(recorded(notebook))] == ["Open", "Re: Open"]


def test_a_block_takes_its_calls_from_the_notebook_and_is_read_at_once(notebook):
    notebook.run("""
with recording(title="Apart") as block:
    ChatAnthropic(model=CLAUDE).invoke("In")
assert [m.body for m in store.get(block.id).messages()] == ["In", "Re: In"]
ask(user("Out"))
""")
    assert said(recorded(notebook)) == ["Out", "Re: Out"]


@pytest.mark.parametrize(
    ("call", "streamed"),
    [
        (
            "openai.OpenAI().chat.completions.create(model=GPT, messages=[user('Hi')], {})",
            "stream=True, stream_options={'include_usage': True}",
        ),
        (
            "anthropic.Anthropic().messages.create("
            "model=CLAUDE, max_tokens=9, messages=[user('Hi')], {})",
            "stream=True",
        ),
        ("ask(user('Hi'), {})", "stream=True, stream_options={'include_usage': True}"),
        (
            "(lambda m, how='invoke': getattr(m, how)('Hi'))(ChatAnthropic(model=CLAUDE), {})",
            "'stream'",
        ),
    ],
    ids=["openai", "anthropic", "litellm", "langchain"],
)
def test_responses_and_streams_are_stored_by_hand_and_counted_once(
    notebook, client, call, streamed
):
    before = client.usage().total.calls
    chat = client.create()
    notebook.run(f"""
chat = store.get({chat.id!r})
chat.record({call.format("")})
with chat.stream() as reply:
    for chunk in {call.format(streamed)}:
        reply.write(chunk)
store.notebook()
""")
    messages = chat.messages()
    summaries = [(m.body, m.usage.input_tokens, m.usage.output_tokens) for m in messages]
    assert summaries == [("Re: Hi", 12, 7)] * 2
    assert [m.generations[0].finish_reason for m in messages] == ["stop", "stop"]
    assert all(m.metadata["generation_info"] and m.generations[0].model for m in messages)
    assert client.usage().total.calls == before + 2


@pytest.mark.parametrize(
    "stream",
    [
        "openai.OpenAI().chat.completions.create(model='m', messages=[user('Hi')], stream=True)",
        "ask(user('Hi'), stream=True)",
        "ChatAnthropic(model=CLAUDE).stream('Hi')",
    ],
    ids=["openai", "litellm", "langchain"],
)
def test_a_stream_that_is_stored_by_hand_and_abandoned_is_counted_once(notebook, client, stream):
    before = client.usage().total.calls
    chat = client.create()
    notebook.run(f"""
with store.get({chat.id!r}).stream() as reply:
    for chunk in {stream}:
        if reply.write(chunk):
            break
""")
    notebook.run("store.notebook()")
    assert [message.body.strip() for message in chat.messages()] == ["Re:"]
    assert client.usage().total.calls == before + 1


def test_a_streamed_tool_call_is_put_together(notebook):
    notebook.run("""
with store.create().stream() as reply:
    for chunk in ask(user("use a tool"), stream=True):
        reply.write(chunk)
assert reply.message.tool_calls[0].arguments == {"species": "Gentoo"}, reply.message
""")


def test_a_langchain_history_gives_back_what_went_in(notebook):
    notebook.run("""
from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
asked = ChatLiteLLM(model=GPT).invoke("use a tool")
given = [
    SystemMessage("Be brief", additional_kwargs={"a": [1]}),
    HumanMessage([{"type": "text", "text": "Look"}, picture], name="ada", id="1"),
    asked.model_copy(update={"additional_kwargs": {}, "response_metadata": {"model": GPT}}),
    ToolMessage("5 kg", tool_call_id=asked.tool_calls[0]["id"], artifact={"kg": 5}),
    ChatAnthropic(model=CLAUDE).invoke("Hi"),
]
chat = store.create()
history = chat.langchain_history()
assert isinstance(history, BaseChatMessageHistory)
history.add_messages(given)
assert await history.aget_messages() == given, history.messages
assert chat.refresh().usage.input_tokens == 24
history.clear()
chat.add("assistant", "Heavy", tool_calls=[{"name": "weigh", "result": {"kg": 5}}])
assert [m.type for m in history.messages] == ["ai", "tool", "ai"]
""")


def test_a_chain_remembers_through_its_history_and_is_recorded_once(notebook, model):
    notebook.run("""
from langchain_core.runnables.history import RunnableWithMessageHistory
chain = RunnableWithMessageHistory(
    ChatAnthropic(model=CLAUDE), lambda id: store.create(id=id).langchain_history()
)
for text in "AB":
    chain.invoke(text, {"configurable": {"session_id": "chain"}})
assert len(kept := store.get("chain").messages()) == 4, [m.body for m in kept]
""")
    assert [m["content"] for m in model.requests[-1]["messages"]] == ["A", "Re: A", "B"]
    assert said(recorded(notebook)) == ["A", "Re: A", "B", "Re: B"]


def test_sync_and_async_calls_work_in_one_cell_and_a_chat_displays(notebook):
    shown = notebook.run("""
chat = store.create("Both")
twin = await connect(asynchronous=True).get(chat.id)
await twin.add("user", "<b>Hi</b>")
chat
""")
    assert "&lt;b&gt;Hi" in shown["text/html"]


def test_the_server_is_found_when_the_parents_pid_is_no_help(notebook):
    shown = notebook.run("""
import os
from unittest.mock import patch
with patch.dict(os.environ, JPY_PARENT_PID="0"):
    print(connect())
""")
    assert notebook.server.address in shown["stdout"]


def test_one_conversation_survives_restarts_renames_and_restores(server, client):
    needs("langchain_core")
    notebook = Notebook(server, "first.ipynb")
    notebook.run(LOAD + FAKE + "llm.invoke('A')")
    notebook.stop()
    chat = client.get(wait_for(lambda: server.conversation("first.ipynb"), "the call")["id"])
    notebook.start()
    notebook.run(LOAD + FAKE + "llm.invoke([('user', 'A'), ('ai', 'Yes'), ('user', 'B')])")
    assert said(recorded(notebook)) == ["A", "Yes", "B", "Yes"]
    for path, tell_session in [("second.ipynb", True), ("third.ipynb", False)]:
        notebook.rename(path, tell_session=tell_session)
        notebook.run(f"llm.invoke({path!r})")
        assert recorded(notebook)[-1]["cell"]["path"] == path
    assert chat.restore() == chat.restore() == "A.chat"
    notebook.run("llm.invoke('C')")
    assert len(recorded(notebook)) == len(chat.messages()) == 10

    (server.root / "private").mkdir()
    notebook.rename("private/notes.ipynb", tell_session=True)
    with locked(server.database):  # So that anything spooled would stay in the spool.
        assert "ChatCapture.exclude" in notebook.run("llm.invoke('Secret')")["stderr"]
        assert "stderr" not in notebook.run("with recording(): llm.invoke('Secret')")
        child = f"import subprocess, sys; subprocess.run({CHILD}, capture_output=True).stderr"
        assert "ChatCapture.exclude" in notebook.run(child)["text/plain"]
        assert not list(server.database.parent.glob("spool/*/*.json"))
    notebook.stop()
    assert len(chat.messages()) == 10
    server.request("DELETE", f"api/contents/{notebook.path}")
    wait_for(lambda: chat.refresh().path is None, "the file to be unlinked")


def test_an_attachment_is_read_from_a_kernel_after_a_restart(server, model, tmp_path):
    other = LocalServer(tmp_path, model.url, {"ServerApp": server.config["ServerApp"]})
    # Listed beside the shared server, as one person's servers are.
    for name in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        other.environment[name] = server.environment[name]
    with other:
        other.request("POST", f"{STORE}/conversations", {"id": "c"})
        other.request("POST", f"{STORE}/conversations/c/attachments?id=a", "é")
    with other:
        notebook = Notebook(other, "reader.ipynb")
        shown = notebook.run(LOAD + "print(store.get('c').download('a').decode())")
        notebook.stop()
    assert json.loads(shown["stdout"]) == "é"


def test_a_killed_kernel_loses_no_call(server):
    needs("langchain_core")
    notebook = Notebook(server, "killed.ipynb")
    notebook.send(
        LOAD + FAKE + "for n in range(300): llm.invoke(str(n))\n"
        "import os, signal; os.kill(os.getpid(), getattr(signal, 'SIGKILL', signal.SIGTERM))"
    )
    wait_for(lambda: len(server.messages("killed.ipynb")) >= 600, "the calls")
    notebook.stop()
    assert said(server.messages("killed.ipynb"))[::2] == [str(n) for n in range(300)]


def test_a_running_server_takes_in_what_nbconvert_left(server):
    needs("nbconvert")
    cell = nbformat.v4.new_code_cell("%load_ext jupyter_chat_store" + FAKE + "llm.invoke('Batch')")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), server.root / "batch.ipynb")
    command = "-m", "nbconvert", "--execute", "--to=notebook", "--output", "o.ipynb", "batch.ipynb"
    run(sys.executable, *command, cwd=server.root, env=os.environ | server.environment)
    assert said(wait_for(lambda: server.messages("batch.ipynb"), "the call")) == ["Batch", "Yes"]


def test_the_example_notebook_plots_tokens_by_model(server, model):
    """The kernel inherits the server's environment, which names the scripted endpoint."""
    for package in ("jupyter_ai_magic_commands", "langchain_anthropic", "matplotlib", "pandas"):
        needs(package)
    example = json.loads((PROJECT / "examples" / "tokens_by_model.ipynb").read_bytes())
    notebook, earlier = Notebook(server, "example.ipynb"), len(model.requests)
    cells = [cell for cell in example["cells"] if cell["cell_type"] == "code"]
    outputs = [notebook.run("".join(cell["source"]), cell["id"]) for cell in cells]
    notebook.stop()
    assert "image/png" in outputs[-1]
    models = [g["model"] for m in server.messages("example.ipynb") for g in m["generations"]]
    assert models == ["gpt-4o-mini", "gpt-4o-mini", "gpt-4o", "claude-haiku-4-5"]
    assert [request["model"] for request in model.requests[earlier:]] == models


def test_the_example_notebook_compares_two_prompts_without_a_key(server, model):
    for package in ("genai_prices", "matplotlib", "openai", "pandas"):
        needs(package)
    example = json.loads((PROJECT / "examples" / "compare_prompts.ipynb").read_bytes())
    notebook, earlier = Notebook(server, "comparison.ipynb"), len(model.requests)
    cells = [cell for cell in example["cells"] if cell["cell_type"] == "code"]
    outputs = [notebook.run("".join(cell["source"]), cell["id"]) for cell in cells]
    table = json.loads(notebook.run("print(comparison.to_json())")["stdout"])
    notebook.stop()
    assert "It is the Chinstrap." in outputs[-2]["text/html"]
    assert "image/png" in outputs[-1]
    assert table["rated_up"] == {"careful": 1, "terse": 0.5}
    assert 0 < table["cost_usd"]["terse"] < table["cost_usd"]["careful"]
    assert min(table["median_ms"].values()) > 0
    assert len(model.requests) == earlier
