"""Each switch on the Hooks page turns its hooks off, as seen from inside a real server."""

import json
import shutil
from pathlib import Path

import pytest

from tests.harness.local_server import Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.support import needs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

CAPTURE = {
    *("room event", "persona event", "contents event", "pre-save hook", "chat observer"),
    *("import hook", "langchain", "litellm", "wire"),
}
EVERYTHING = CAPTURE | {"write-back", "memory", "repair", "saving"}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, EVERYTHING),
        ({"ChatCapture": {"enabled": False}}, set()),
        ({"ChatCapture": {"listen_on_wire": False}}, EVERYTHING - {"wire"}),
        ({"ChatCapture": {"write_back": False}}, EVERYTHING - {"write-back"}),
        ({"ChatResume": {"restore_memory": False}}, EVERYTHING - {"memory"}),
        ({"ChatResume": {"repair_files": False}}, EVERYTHING - {"repair"}),
        ({"ChatResume": {"save_files": False}}, EVERYTHING - {"saving"}),
    ],
    ids=[
        "defaults",
        "enabled",
        "wire",
        "write_back",
        "restore_memory",
        "repair_files",
        "save_files",
    ],
)
def test_a_switch_turns_off_its_hooks_and_no_others(tmp_path, config, expected):
    needs("jupyter_ai")
    with ScriptedModel(lambda request: Reply("Three.")) as model:
        server = LocalServer(tmp_path, model.url, config)
        personas = server.root / ".jupyter" / "personas"
        personas.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("inspector_persona.py"), personas)
        with server:
            with Chat(server, "a.chat") as chat:
                chat.ask("How many species?")
                chat.send("Look.", to="jupyter-ai-personas::inspector_persona::Inspector")
                frame = chat.until(lambda f: "hooks" in (f.get("message") or {}).get("body", ""))
                found = set(json.loads(frame["message"]["body"])["hooks"])
                if expected:
                    wait_for(lambda: len(server.messages("a.chat")) == 4, "the chat to be stored")
            (server.root / "damaged.chat").write_text('{"messages": [')
            with Chat(server, "damaged.chat"):
                pass
    if "generation_info" in (server.root / "a.chat").read_text():
        found.add("write-back")
    if list(server.root.glob("damaged.chat.*.bak")):
        found.add("repair")
    assert found == expected
