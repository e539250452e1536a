"""The package as it is installed and documented."""

import json
import re
import shutil
import sys

import pytest

from jupyter_chat_store.api import ROUTES, ChatStoreLimits
from jupyter_chat_store.capture import ChatCapture
from jupyter_chat_store.recall import ChatRecall
from jupyter_chat_store.resume import ChatResume
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.telemetry import ChatTelemetry
from tests.support import PROJECT, needs, new_environment, run


def python(code):
    return run(sys.executable, "-c", code).strip()


def test_importing_the_package_loads_nothing_heavy():
    loaded = python("import sys, jupyter_chat_store; print(*sys.modules)").split()
    heavy = {"sqlalchemy", "jupyter_server", "langchain_core", "litellm", "httpx2"}
    assert not heavy & set(loaded)


@pytest.mark.parametrize(("setting", "is_on"), [("enable", "True"), ("disable", "False")])
def test_loading_the_extension_leaves_garbage_collection_as_it_was(setting, is_on):
    load = "import jupyter_chat_store as us; us._jupyter_server_extension_points()"
    assert python(f"import gc; gc.{setting}(); {load}; print(gc.isenabled())") == is_on


@pytest.mark.parametrize("before", ["pass", "gc.freeze()"])
def test_loading_the_extension_freezes_and_unfreezes_nothing(before):
    code = f"""
import gc, jupyter_chat_store as us
marker = []
{before}
def is_frozen(): return not any(found is marker for found in gc.get_objects())
was_frozen = is_frozen()
us._jupyter_server_extension_points()
print(was_frozen, is_frozen())
"""
    assert python(code).split() == [str(before != "pass")] * 2


def test_a_listener_waits_for_its_library_and_attaches_before_its_first_call():
    needs("langchain_core")
    code = """
import logging, sys
from unittest.mock import Mock
from jupyter_chat_store.listeners import calls, registry
for listener in registry.LISTENERS:
    listener.watch(logging.getLogger())
print("langchain_core" in sys.modules, "litellm" in sys.modules)
calls.current_recorder.set(recorder := Mock())
from langchain_core.language_models import FakeListChatModel
FakeListChatModel(responses=["Hello"]).invoke("Hi")
print(recorder.current().call_started.call_args.args[0].text)
"""
    assert python(code).split() == ["False", "False", "Hello"]


def test_the_docs_list_exactly_the_settings_there_are():
    traits = {
        f"{kind.__name__}.{name}"
        for kind in (ChatStore, ChatCapture, ChatRecall, ChatResume, ChatStoreLimits, ChatTelemetry)
        for name in kind.class_trait_names(config=True)
    }
    text = (PROJECT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(Chat\w+\.\w+)`", text, re.M)) == traits


def test_the_docs_list_exactly_the_routes_there_are():
    text = (PROJECT / "docs" / "rest-api.md").read_text(encoding="utf-8")
    documented = {
        re.sub("^C", "/conversations/{conversation_id}", re.sub("^M", "C/messages/{message_id}", r))
        for r in re.findall(r"^\| `(?:GET|POST|PUT|PATCH|DELETE) ([^`]+)`", text, re.M)
    }
    assert documented == set(ROUTES)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_new_installation_does_the_main_job(origin, tmp_path):
    needs("uv")
    if origin == "git":
        requirement = f"jupyter-chat-store[ai] @ git+{PROJECT.as_uri()}"
    else:
        run(sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", tmp_path, PROJECT)
        requirement = f"{next(tmp_path.glob('*.whl'))}[ai]"
    installed = new_environment(tmp_path / "env", requirement)
    # Only the harness is copied, so that the package can't be imported from the working tree.
    shutil.copytree(PROJECT / "tests" / "harness", tmp_path / "tests" / "harness")
    reply = json.loads(run(installed, "-m", "tests.harness.try_it", cwd=tmp_path))
    assert reply["metadata"]["generation_info"]["finish_reason"] == "stop"
    assert reply["generations"][0]["input_tokens"] == 412
    assert reply["generations"][0]["response_id"].startswith("chatcmpl-")
