"""Jupyter AI 3 with the packages that change how it works, each in an environment of its own."""

import sys

import pytest

from tests.harness.local_server import STORE, wait_for
from tests.harness.scripted_model import Reply
from tests.hosts.rig import Rig, persona
from tests.support import bytes_in, environment_with, needs, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

AI = "jupyter-ai[jupyternaut]>=3.2,<3.3"


@pytest.mark.parametrize("host", ["jupyter-collaboration>=5", "jupyter-server-documents>=0.3.3"])
def test_capture_write_back_repair_and_memory_under_collaboration(host, tmp_path):
    needs("pycrdt")
    from tests.hosts.shared_chat import SharedChat

    rig = Rig(tmp_path, chat=SharedChat, python=environment_with(tmp_path / "env", AI, host))
    server, reply = rig.server, Reply("Three species.", tokens=(62, 43), pause=0.05)
    with rig.model:
        with server, rig.chat("a.chat") as chat:
            prompt_id, _ = rig.say(chat, reply)
            chat.until(lambda: "generation_info" in (chat.messages[-1].get("metadata") or {}))
            chat.edit(prompt_id, body="Edited.", edited=True)
            chat.edit(chat.send("Oops", to=None), body="", deleted=True)
            chat.send("An aside.", to=None)
            chat.move_to_end(len(chat.messages) - 1)
            wait_for(lambda: server.messages("a.chat")[-1]["body"] == "An aside.", "the aside")
            prompt, answer, _ = stored = server.messages("a.chat")
            assert (prompt["body"], prompt["edited"]) == ("Edited.", True)
            assert (answer["status"], answer["usage"]["input_tokens"]) == ("complete", 62)
            assert answer["generations"][0]["response_id"] == f"chatcmpl-{reply.id}"
            file = server.root / "a.chat"
            wait_for(lambda: "An aside." in file.read_text(), "the host to save")
            assert rig.file("a.chat")["messages"][1]["metadata"] == answer["metadata"]
        file.write_bytes(damaged := file.read_bytes()[:700])
        with server, rig.chat("a.chat") as chat:
            assert chat.bodies() == ["Edited.", reply.text, "An aside."]
            assert rig.remembered(chat) == ["Edited.", reply.text]
            assert server.messages("a.chat")[:3] == stored
            status = server.request("GET", f"{STORE}/status")
    assert [backup.read_bytes() for backup in server.root.glob("*.bak")] == [damaged]
    states = status["capture"]["adapters"] | status["resume"]
    assert {adapter["state"] for adapter in states.values()} == {"on"}
    assert rig.our_errors() == []


def test_nothing_doubles_with_jupyternauts_own_persistence(tmp_path):
    python = environment_with(tmp_path / "env", AI, "jupyter-ai-jupyternaut[persistence]")
    rig = Rig(tmp_path, python=python)
    with rig.model:
        with rig.server, rig.chat("a.chat") as chat:
            first_id, first = rig.say(chat, Reply("One."))
        assert b"One." in bytes_in(tmp_path / "data" / "jupyter_ai")
        with rig.server, rig.chat("a.chat") as chat:
            assert rig.remembered(chat) == [first, "One."]
            chat.edit(first_id, body="Edited.", edited=True)
            edited, one, _, noted = rig.remembered(chat)
    assert (edited, one, noted) == ("Edited.", "One.", "Noted.")
    assert rig.our_errors() == []


def test_acp_tool_calls_are_read_and_masked_in_the_mime_model(tmp_path):
    python = environment_with(tmp_path / "env", AI)
    # Jupyter AI 3.2 pins the older client, so this one is put in its place afterwards.
    newer = ("jupyter-ai-acp-client==0.4.0a0", "--prerelease=allow")
    run(sys.executable, "-m", "uv", "--quiet", "pip", "install", "--python", python, *newer)
    rig = Rig(tmp_path, python=python)
    with rig.running(), rig.chat("a.chat") as chat:
        chat.send("Show the key.", persona("Agent"))
        used = rig.settled(chat, 4)[2]
        assert "toolCalls" in str(rig.file("a.chat")["messages"][2]["mime_model"])
    call = {"id": "tool-1", "name": "Read a.txt", "arguments": {"path": "a.txt"}}
    assert used["tool_calls"] == [call | {"result": "[redacted]"}]
    assert b"sk-a1a1" not in bytes_in(rig.server.database.parent)
