"""A real server with real Jupyter AI, and a model endpoint whose replies each test scripts."""

import json
import re
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.harness.local_server import JUPYTERNAUT, Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel


def persona(name):
    return f"jupyter-ai-personas::sample_persona::{name}"


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Rig:
    def __init__(self, folder, config=None, chat=Chat, **options):
        self.scripts = {}
        self.model = ScriptedModel(self._reply)
        self._chat = chat
        config = {"ChatStore": {"timeout": 0.3}, **(config or {})}
        self.server = LocalServer(folder, self.model.url, config, **options)
        personas = self.server.root / ".jupyter" / "personas"
        shutil.copytree(Path(__file__).with_name("personas"), personas)

    @contextmanager
    def running(self):
        with self.model, self.server:
            yield self

    def prompt(self, *replies):
        """A prompt that the endpoint answers with `replies` in turn, and then the last again."""
        text = f"prompt-{uuid.uuid4().hex}"
        self.scripts[text] = list(replies)
        return text

    def chat(self, path=None):
        return self._chat(self.server, path or f"{uuid.uuid4().hex}.chat")

    def settled(self, chat, count):
        """The chat's stored messages, once there are `count` and capture has finished with them."""

        def stored():
            messages = self.server.messages(chat.path)
            finished = all(message["status"] != "streaming" for message in messages)
            return len(messages) >= count and finished and messages

        messages = wait_for(stored, f"{count} stored messages")
        assert len(messages) == count
        return messages

    def ask(self, to, *replies, count=1):
        """What is stored after one prompt in a new chat: `count` messages, and the chat's file."""
        with self.chat() as chat:
            chat.send(self.prompt(*replies), to)
            wait_for(
                lambda: any(m["generations"] for m in self.server.messages(chat.path)), "a call"
            )
            self.last_path = chat.path
            return self.settled(chat, count + 1)[1:]

    def say(self, chat, *replies, to=JUPYTERNAUT):
        """Send a prompt, and wait until its reply is stored. Gives the prompt's id and text."""
        text = self.prompt(*replies)
        prompt_id = chat.send(text, to)

        def answered():
            stored = self.server.messages(chat.path)
            return any(m["reply_to"] == prompt_id and m["status"] != "streaming" for m in stored)

        wait_for(answered, "a reply", 60)
        return prompt_id, text

    def remembered(self, chat):
        """What Jupyternaut sends the model before a new prompt, less its system prompt."""
        _, text = self.say(chat, Reply("Noted."))
        *earlier, last = self.model.requests[-1]["messages"][1:]
        assert text_of(last) == text
        return [
            text_of(message) or message["tool_calls"][0]["function"]["name"] for message in earlier
        ]

    def file(self, path=None):
        """A host that saves in place can be caught with the file half written."""

        def read():
            try:
                return json.loads((self.server.root / (path or self.last_path)).read_text())
            except ValueError:
                return None

        return wait_for(read, "a readable chat file")

    def our_log(self):
        return re.findall(r"^\[\w [^]]* ChatStoreExtension\].*", self.server.log.read_text(), re.M)

    def our_errors(self):
        # A provider's error passes through the wrappers in the HTTP clients.
        ours = r".*File .*jupyter_chat_store/(?!listeners/wire/(?:tapping|httpx)).*"
        in_tracebacks = re.findall(ours, self.server.log.read_text())
        return in_tracebacks + [line for line in self.our_log() if line.startswith("[E")]

    def _reply(self, request):
        said = request.get("messages") or request.get("contents") or []
        prompts = [message for message in said if message["role"] != "tool"]
        asked = re.findall(r"prompt-[0-9a-f]{32}", json.dumps(prompts))
        replies = self.scripts[asked[-1]] if asked else [Reply("Unscripted.")]
        return replies.pop(0) if len(replies) > 1 else replies[0]
