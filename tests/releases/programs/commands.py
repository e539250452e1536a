"""A script written for 0.1.0's command line. Never change it to suit a later release."""

import io
import json
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path

import jupyter_chat_store

main = entry_points(group="console_scripts")["jupyter-chat-store"].load()
SETTINGS = {"ChatStore": {"db_url": "sqlite:///first.sqlite", "attachments_url": "first"}}
SECOND_STORE = "--ChatStore.db_url=sqlite:///second.sqlite --ChatStore.attachments_url=second"
MESSAGES = [{"role": "user", "content": "Which walrus?"}, {"role": "assistant", "content": "Odo."}]


def command(line):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*line.split(), "--config", "settings.json"]) == 0, line
    return json.loads(output.getvalue()) if "--json" in line else output.getvalue()


Path("settings.json").write_text(json.dumps(SETTINGS))
Path("chat.json").write_text(json.dumps({"messages": MESSAGES}))
assert command("db upgrade --json")["revision"]
assert command("import chat.json --branches --json")["imported"] == 1
(conversation,) = command("list --limit 5 --json")
id_ = conversation["id"]
assert command("list --tag none --source api --pinned --archived --json") == []
assert "Odo." in command(f"show {id_} --last 1")
filters = f"--conversation {id_} --role user --since 2020-01-01 --until 2999-01-01 --limit 5"
assert [hit["seq"] for hit in command(f"search walrus {filters} --json")] == [1]
assert "input_tokens" in command("usage --by day --tz UTC --since 2020-01-01 --csv")
command(f"export {id_} --format markdown -o chat.md")
assert "Odo." in Path("chat.md").read_text()
command("export -o all.zip")
command(f"restore {id_} --root .")
assert "Odo." in next(Path().rglob("*.chat")).read_text()
command("backup copy")
assert Path("copy/chat.sqlite").is_file()
command("prune --older-than 30 --dry-run")
copied = command(f"db copy-from sqlite:///first.sqlite --attachments first {SECOND_STORE} --json")
assert copied["copied"] == 1
command(f"delete {id_} --yes")
assert command("list --json") == []
assert command("import all.zip --json")["imported"] == 1
print(json.dumps({"package": jupyter_chat_store.__file__}))
