"""Runs `jupyter chat-store` in this process."""

import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from jupyter_chat_store.cli import main


def command_line(capsys, monkeypatch):
    def command(*words, status=0, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with ThreadPoolExecutor(1) as own_loop:
            assert own_loop.submit(main, list(words)).result() == status, capsys.readouterr()
        out, err = capsys.readouterr()
        if status:
            assert len(err.splitlines()) == 1
            return out + err
        return json.loads(out) if "--json" in words else out

    return command
