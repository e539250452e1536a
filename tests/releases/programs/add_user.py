"""Adds a user to the PostgreSQL database at a URL, and prints the user's own URL."""

import io
import json
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points

import jupyter_chat_store

main = entry_points(group="console_scripts")["jupyter-chat-store"].load()
with redirect_stdout(io.StringIO()) as output:
    assert main(["db", "add-user", sys.argv[2], f"--ChatStore.db_url={sys.argv[1]}"]) == 0
print(json.dumps({"package": jupyter_chat_store.__file__, "url": output.getvalue().strip()}))
