"""A script that records model calls, and a server that takes them in, both killed as they work."""

import os
import random
import subprocess
import sys
import time

from tests.harness.local_server import wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

from .checks import Run, check
from .server import Server

# It prints each prompt once its call has returned.
_CALLER = """
import itertools, sys, httpx
from jupyter_chat_store import recording

url, conversation = sys.argv[1:]
with recording(conversation), httpx.Client(trust_env=False) as client:
    for number in itertools.count():
        messages = [{"role": "user", "content": f"prompt-{number}"}]
        client.post(f"{url}/v1/chat/completions", json={"model": "m", "messages": messages})
        print(messages[0]["content"], flush=True)
"""


def kill_spool(run: Run) -> str:
    """kill -9 a recording script and the server that empties its spool, once a round."""
    chance, server = random.Random(run.seed), Server(run.folder)
    returned: dict[str, list[str]] = {}
    with ScriptedModel(lambda request: Reply("Done.")) as model:
        model.handle_error = lambda *_: None  # A killed caller can leave half a request.
        for conversation in (f"round-{number}" for number in range(run.rounds)):
            command = [sys.executable, "-c", _CALLER, model.url, conversation]
            environment = os.environ | server.environment
            with (
                server,
                subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as caller,
            ):
                try:
                    wait_for(lambda c=conversation: _prompts(server, c), "the first call")
                    time.sleep(chance.uniform(0, 1.5))
                    server.kill()
                finally:
                    caller.kill()
                returned[conversation] = caller.communicate()[0].decode().splitlines()
    with server:
        for conversation, prompts in returned.items():
            _check_stored(server, conversation, prompts)
        server.command("doctor")
    total = sum(map(len, returned.values()))
    return f"{run.rounds} kills of each, and all {total:,} calls that had returned are there once."


def _check_stored(server: Server, conversation: str, returned: list[str]) -> None:
    wait_for(lambda: len(_prompts(server, conversation)) >= len(returned), "the spool to empty")
    stored = _prompts(server, conversation)
    # One more call may have been spooled just before the kill.
    is_right = stored[: len(returned)] == returned and len(stored) <= len(returned) + 1
    check(is_right, f"A call of {conversation} is missing, doubled or out of order.")


def _prompts(server: Server, conversation: str) -> list[str]:
    reply = server.call("GET", f"/conversations/{conversation}/context")
    check(reply.code in (200, 404), f"Reading {conversation} gave {reply}")
    return [m["content"] for m in reply.json.get("messages", []) if m["role"] == "user"]
