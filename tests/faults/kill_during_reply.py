"""Kill a real server again and again while Jupyternaut streams a reply into a long chat.

After each kill, the chat's file must be readable. After each restart, every finished message must
be back in the panel, and the partial reply must be stored as interrupted, and not as edited.
The model is scripted, and everything happens in a temporary folder.
"""

import argparse
import json
import random
import tempfile
import time
import uuid
from pathlib import Path

from tests.harness.local_server import JUPYTERNAUT, Chat, Json, LocalServer, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel

PATH = "long.chat"
QUICK = Reply("Done.")
SLOW = Reply(" ".join(f"word{n}" for n in range(600)), pause=0.1)


def long_chat(count: int) -> Json:
    messages = [
        {
            "id": str(uuid.uuid4()),
            "body": f"Message {n}. " + "Penguins huddle for warmth. " * 20,
            "time": time.time() - count + n,
            "sender": JUPYTERNAUT if n % 2 else "someone",
            "metadata": {} if n % 2 else {"to_persona": JUPYTERNAUT},
        }
        for n in range(count)
    ]
    return {"messages": messages, "metadata": {"id": uuid.uuid4().hex}}


def next_reply(chat: Chat, containing: str) -> Json:
    def matches(frame: Json) -> bool:
        message = frame.get("message", {})
        return message.get("sender") == JUPYTERNAUT and containing in message["body"]

    return dict(chat.until(matches)["message"])


def is_readable(file: Path) -> bool:
    try:
        json.loads(file.read_bytes())
    except ValueError:
        return False
    return True


def check(server: LocalServer, chat: Chat, finished: dict[str, str], partial: str | None) -> None:
    shown = {message["id"]: message["body"] for message in chat.opening["messages"]}
    if [item for item in shown.items() if item[0] in finished] != list(finished.items()):
        raise SystemExit("A finished message is missing from the panel, changed or out of order.")
    stored = wait_for(lambda: server.conversation(PATH), "the conversation")
    wait_for(lambda: server.conversation(PATH)["message_count"] == len(shown), "capture")
    if partial:
        reply = server.messages(PATH, "limit=1")[0]
        found = (reply["id"], reply["status"], reply["edited"], stored["id"])
        if found != (partial, "interrupted", False, chat.opening["id"]):
            raise SystemExit(f"The partial reply is not stored as interrupted: {reply}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--messages", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--host-saves",
        action="store_true",
        help="leave saving to the host, so that kills damage the file and it must be repaired",
    )
    options = parser.parse_args()
    chance = random.Random(options.seed)

    def script(request: Json) -> Reply:
        return SLOW if "at length" in json.dumps(request["messages"][-1]) else QUICK

    with tempfile.TemporaryDirectory() as folder, ScriptedModel(script) as model:
        server = LocalServer(
            Path(folder), model.url, {"ChatResume": {"save_files": not options.host_saves}}
        )
        document = long_chat(options.messages)
        (server.root / PATH).write_text(json.dumps(document))
        finished = {message["id"]: message["body"] for message in document["messages"]}
        partial, damaged = None, 0
        for number in range(options.rounds + 1):
            with server, Chat(server, PATH) as chat:
                check(server, chat, finished, partial)
                if number == options.rounds:
                    break
                finished[chat.send("Briefly?")] = "Briefly?"
                finished[next_reply(chat, QUICK.text)["id"]] = QUICK.text
                finished[chat.send("And at length?")] = "And at length?"
                partial = next_reply(chat, "word0")["id"]
                time.sleep(chance.uniform(0, 2))
                server.kill()
            readable = is_readable(server.root / PATH)
            if not (readable or options.host_saves):
                raise SystemExit("The kill left the chat's file unreadable.")
            damaged += not readable
            print(
                f"Round {number + 1}: killed, file {'intact' if readable else 'damaged'}",
                flush=True,
            )
    print(f"All {options.rounds} rounds recovered. The kill had damaged the file in {damaged}.")


if __name__ == "__main__":
    main()
