"""A recorder that keeps what the listeners report, and a scripted model to call."""

import logging
import os

import pytest

from jupyter_chat_store.listeners.calls import current_recorder
from jupyter_chat_store.listeners.messages import prompt_of, reply_of
from jupyter_chat_store.listeners.registry import start_listening, stop_listening
from tests.harness.local_server import wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

# LiteLLM would fetch its price list as it is imported.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"


class Ear:
    """Records the calls that are made inside `with ear:`. Outside it, the clients are unhooked."""

    wants_tool_results = True

    def __init__(self):
        self.calls, self.prompts, self.tool_results = [], [], {}

    def __enter__(self):
        start_listening(logging.getLogger("jupyter_chat_store"))
        self._token = current_recorder.set(self)
        return self

    def __exit__(self, *error):
        current_recorder.reset(self._token)
        stop_listening()

    def current(self):
        return self

    def call_started(self, call):
        self.calls.append(call)
        self.prompts.append(prompt_of(call.prompt))

    def call_changed(self, call):
        pass

    def tool_returned(self, call_id, result):
        self.tool_results[call_id] = result

    def replies(self):
        return [reply_of(call) for call in self.calls]

    def reply(self):
        (only,) = self.replies()
        return only

    def settle(self, count=1):
        """Wait for what LiteLLM reports late, until there are at least `count` calls."""
        wait_for(
            lambda: self.calls[count - 1 :] and not any(c.is_open for c in self.calls), "it", 10
        )


@pytest.fixture
def ear(caplog):
    yield Ear()
    assert not [r for r in caplog.get_records("call") if r.name == "jupyter_chat_store"]


@pytest.fixture(scope="module")
def scripted():
    with ScriptedModel(None) as server:
        yield server


@pytest.fixture
def model(scripted):
    """Gives the replies in `model.replies` in turn, and then always the same answer."""
    scripted.replies, scripted.answer = [], Reply("The tide is high.", tokens=(31, 5))
    scripted.script = lambda request: (scripted.replies or [scripted.answer]).pop(0)
    scripted.requests.clear()
    return scripted
