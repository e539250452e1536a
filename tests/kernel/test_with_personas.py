"""A kernel and a persona, in a server with all of Jupyter AI."""

import pytest

from tests.harness.local_server import STORE, Chat, LocalServer, wait_for
from tests.kernel.notebook import Notebook
from tests.support import needs

pytestmark = pytest.mark.slow

# The magic's own persona manager reads no config, and would dial the default MCP port.
NO_MCP = """
from jupyter_ai_persona_manager.persona_manager import PersonaManager
PersonaManager.get_mcp_settings = lambda self: None
print("MCP is off", flush=True)
"""
PERSONA = """
from jupyter_ai_persona_manager import BasePersona, PersonaDefaults
from langchain_core.language_models import FakeListChatModel
from jupyter_chat_store import paused, recording

class QuietPersona(BasePersona):
    @property
    def defaults(self):
        return PersonaDefaults(name="Quiet", description="", avatar_path="", system_prompt="")

    async def process_message(self, message):
        llm = FakeListChatModel(responses=["Yes"])
        with recording("aside"):
            await llm.ainvoke("Aside")
        answer = await llm.ainvoke(message.body)
        with paused():
            await llm.ainvoke("Secret")
            self.send_message(answer.content)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory, model):
    for package in ("jupyter_ai_jupyternaut", "jupyter_ai_magic_commands"):
        needs(package)
    server = LocalServer(tmp_path_factory.mktemp("lab"), model.url)
    server.environment["IPYTHONDIR"] = str(server.folder / "ipython")
    (server.folder / "config").mkdir()
    (server.folder / "config" / "jupyter_server_config.py").write_text(NO_MCP)
    (server.root / ".jupyter" / "personas").mkdir(parents=True)
    (server.root / ".jupyter" / "personas" / "quiet_persona.py").write_text(PERSONA)
    with server:
        assert "MCP is off" in server.log.read_text()
        yield server


def test_a_magic_to_jupyternaut_is_recorded_with_its_tokens_and_shows_the_same(lab):
    notebook = Notebook(lab, "magic.ipynb")
    notebook.run("%load_ext jupyter_ai_magic_commands")
    without = notebook.run("%%ai @Jupyternaut\nHi")
    notebook.run("%load_ext jupyter_chat_store")
    shown = notebook.run("%%ai @Jupyternaut\nHi", "here")
    notebook.run("%%ai @Nobody\nHi")
    notebook.stop()
    assert shown["text/markdown"] == without["text/markdown"]
    wait_for(lambda: len(lab.messages("magic.ipynb")) == 4, "the calls")
    prompt, reply, _, failed = lab.messages("magic.ipynb")
    assert (prompt["body"].strip(), reply["body"]) == ("Hi", shown["text/markdown"])
    assert (reply["author"]["name"], reply["cell"]["id"]) == ("Jupyternaut", "here")
    assert (reply["usage"]["calls"], reply["usage"]["input_tokens"]) == (1, 12)
    assert (reply["status"], failed["status"]) == ("complete", "error")


def test_a_persona_can_pause_and_record_elsewhere(lab):
    with Chat(lab, "quiet.chat") as chat:
        chat.send("Hi", "jupyter-ai-personas::quiet_persona::QuietPersona")
        wait_for(lambda: any(m["generations"] for m in lab.messages("quiet.chat")), "the reply")
    prompt, reply = lab.messages("quiet.chat")
    assert (reply["reply_to"], len(reply["generations"])) == (prompt["id"], 1)
    lab.request("POST", f"{STORE}/spool")
    aside = lab.request("GET", f"{STORE}/conversations/aside/messages")["messages"]
    assert [message["body"] for message in aside] == ["Aside", "Yes"]
