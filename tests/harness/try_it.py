"""Chat with Jupyternaut, restart the server, and read the reply back. Needs no API key.

Run it from a clone after `pip install ".[ai]"`. It works in a temporary folder.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.harness.local_server import Chat, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

PATH = "penguins.chat"
ANSWER = Reply("The data set has three species: Adelie, Chinstrap and Gentoo.", tokens=(412, 15))


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel(lambda request: ANSWER) as model:
        say("The model is a script on this machine: its answer and token counts are made up.")
        say("Starting a real Jupyter server with Jupyter AI...")
        server = LocalServer(Path(folder), model.url)
        with server, Chat(server, PATH) as chat:
            say("Asking Jupyternaut a question...")
            chat.send("How many penguin species are in the data set?")
            wait_for(lambda: any(m["generations"] for m in server.messages(PATH)), "a reply", 90)
        say("Restarting the server...")
        with server:
            reply = server.messages(PATH)[-1]
    say("The reply, read back over REST (less each generation's raw payload):")
    for generation in reply["generations"]:
        del generation["raw"]
    shown = ("role", "body", "status", "metadata", "generations")
    print(json.dumps({field: reply[field] for field in shown}, indent=2))


if __name__ == "__main__":
    main()
