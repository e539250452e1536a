import csv
import io
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from jupyter_chat_store.cli import COMMANDS
from jupyter_chat_store.cli.command import Run
from tests.cli.running import command_line
from tests.harness.local_server import STORE, LocalServer
from tests.support import DATA, PROJECT, bytes_in, run, sql
from tests.transfer.samples import PNG, chatgpt, node, zipped

HOSTILE = "=1+1 [bold]\x1b]0;owned\x07\x9b penguins"


@pytest.fixture
def cli(jp_environ, jp_config_dir, db_url, db_path, tmp_path, capsys, monkeypatch):
    """Runs a command, with the store named in Jupyter's config as for a server."""
    places = {"db_url": db_url, "attachments_url": str(db_path.parent / "files")}
    (jp_config_dir / "jupyter_server_config.json").write_text(
        json.dumps(
            {
                "ChatStore": places,
                "ServerApp": {"jpserver_extensions": {"jupyter_chat_store": True}},
            }
        )
    )
    monkeypatch.chdir(tmp_path)
    command = command_line(capsys, monkeypatch)
    Path("export.zip").write_bytes(
        zipped({"conversations.json": [chatgpt()], "file_0123456789abcdef.png": PNG})
    )
    assert "1 imported" in command("import", "export.zip")
    return command


def test_reading(cli):
    assert re.search(r"gpt-1 +2025-10-\d+ \S+ +5 +Penguins", cli("list"))
    assert cli("list", "--archived") == "There are no conversations.\n"
    shown = cli("show", "gpt-1")
    assert all(
        part in shown
        for part in ("[attached file_0123456789abcdef.png]", "[called python]", "gpt-5", "Three.")
    )
    assert [m["body"] for m in cli("show", "gpt-1", "--last", "1", "--json")["messages"]] == [
        "Three."
    ]
    assert re.search(r"gpt-1 +2 +How many", cli("search", "how", "man"))
    assert cli("search", "how", "--role", "tool", "--json") == []
    assert re.search(r"gpt-5 +1 +- +- +-", cli("usage"))
    assert cli("usage", "--by", "day", "--json")["rows"][0]["key"] == "2025-10-09"


def test_stored_text_acts_on_no_terminal_or_spreadsheet(cli):
    said = node("answer", "assistant", HOSTILE, metadata={"model_slug": HOSTILE})
    Path("a.json").write_text(json.dumps(chatgpt("x", said=said) | {"title": HOSTILE}))
    cli("import", "a.json")
    for words in (["list"], ["show", "x"], ["search", "owned"], ["usage"], ["delete", "x", "-y"]):
        printed = cli(*words)
        assert "[bold]" in printed
        assert not re.search("[\x1b\x07\x9b]", printed)
    rows = list(csv.DictReader(io.StringIO(cli("usage", "--csv"))))
    assert [(row["model"][:5], row["input_tokens"]) for row in rows] == [
        ("'=1+1", ""),
        ("gpt-5", ""),
    ]


def test_a_folder_of_chats_is_imported_and_one_restored(cli):
    Path("work/deep").mkdir(parents=True)
    shutil.copy(DATA / "attachment-edit-delete.chat", "work/deep/a.chat")
    Path("work/bad.chat").write_text("{")
    report = cli("import", "work", "missing.json", "--json")
    assert (report["imported"], [s["name"] for s in report["skipped"]]) == (
        1,
        ["bad.chat", "missing.json"],
    )
    path = Path(cli("restore", "gpt-1", "--root", "work").strip())
    assert (path, json.loads(path.read_text())["metadata"]) == (
        Path.cwd() / "work/Penguins.chat",
        {"id": "gpt-1"},
    )
    assert cli("restore", "gpt-1", "--json") == {"path": str(path)}


@pytest.mark.sqlite
def test_export_and_backup_each_give_a_store_that_works(cli):
    cli("export", "gpt-1", "-o", "a.md")
    assert Path("a.md").read_text(encoding="utf-8").startswith("# Penguins")
    assert "exists" in cli("export", "gpt-1", "-o", "a.md", status=1)
    cli("export", "none", "-o", "none.md", status=1)
    assert not Path("none.md").exists()
    cli("export", "-o", "all.zip")
    cli("backup", "copy")
    assert "not an empty folder" in cli("backup", "copy", status=1)
    original = cli("export", "gpt-1")
    cli("delete", "gpt-1", "--yes")
    copy = (
        "--ChatStore.db_url=sqlite:///copy/chat.sqlite",
        "--ChatStore.attachments_url=copy/attachments",
    )
    assert cli("export", "gpt-1", *copy) == original
    cli("import", "all.zip")
    assert cli("export", "gpt-1") == original


def test_nothing_is_deleted_without_a_yes(cli):
    at_once = "--ChatStore.retention_days=0.000000001"
    assert "Nothing was deleted" in cli("delete", "gpt-1", status=1)
    assert "no conversation" in cli("delete", "gpt-1", "none", "-y", status=1)
    assert cli("prune", "--older-than", "1") == "Nothing has expired.\n"
    assert cli("prune", "--dry-run", at_once, "--json") == {"would_delete": ["gpt-1"]}
    cli("prune", at_once, typed="n\n", status=1)
    assert len(cli("list", at_once, "--json")) == 1
    assert "Deleted 1 conversation." in cli("prune", at_once, typed="y\n")
    assert cli("list", "--json") == []


@pytest.mark.parametrize(
    "words",
    [
        *(["list"], ["show", "gpt-1"], ["search", "how"], ["usage"], ["doctor"]),
        *(["export", "gpt-1"], ["prune", "--dry-run"]),
    ],
    ids=" ".join,
)
def test_a_command_that_reads_does_no_housekeeping(cli, db_url, db_path, words):
    (used,) = (db_path.parent / "files").glob("*/*/??/*")
    strays = [used.with_name(used.name[:2] + digit * 62) for digit in "01"]
    for stray in strays:
        stray.touch()
        os.utime(stray, (0, 0))
    sql(db_url, f"INSERT INTO chat_garbage (owner, sha256) VALUES ('local', '{strays[0].name}')")
    sql(db_url, "UPDATE chat_messages SET writer = 'gone', updated_at = 0 WHERE seq = 1")
    before = sql(db_url, "SELECT * FROM chat_messages ORDER BY seq")
    assert cli(*words)
    assert all(stray.exists() for stray in strays)
    assert sql(db_url, "SELECT * FROM chat_messages ORDER BY seq") == before


@pytest.mark.parametrize(
    "words", [["delete", "gpt-1"], ["prune", "--older-than", "0.000000001"]], ids=lambda w: w[0]
)
def test_a_command_that_deletes_finishes_the_erasure(cli, db_path, words):
    assert cli("search", "penguins", "--json")
    assert PNG in bytes_in(db_path.parent)
    cli(*words, "--yes")
    left = bytes_in(db_path.parent)
    assert (PNG in left, b"enguins" in left) == (False, False)


def test_damaged_records_are_named_and_can_be_deleted(cli, db_url):
    sql(db_url, "UPDATE chat_messages SET record = '?' WHERE seq = 2")
    sql(db_url, "UPDATE chat_conversations SET record = '?'")
    assert "2 damaged records" in cli("doctor", status=1)
    assert "is damaged" in cli("show", "gpt-1", status=1)
    assert "all but 2 damaged records" in cli("export", "-o", "rest.zip", status=1)
    cli("delete", "gpt-1", "--yes")
    cli("import", "rest.zip")
    assert len(cli("show", "gpt-1", "--json")["messages"]) == 4
    assert "All can be read" in cli("doctor")


@pytest.mark.sqlite
def test_a_copy_erases_attachments_only_after_it_has_claimed_them(cli, db_path):
    cli("backup", "copy")
    copy = "--ChatStore.db_url=sqlite:///copy/chat.sqlite"
    assert "claim-attachments" in json.dumps(cli("doctor", copy, "--json", status=1))
    cli("db", "claim-attachments", copy, status=1)
    cli("db", "claim-attachments", copy, "--yes")
    cli("delete", "gpt-1", "--yes")
    assert PNG in bytes_in(db_path.parent / "files")
    cli("delete", "gpt-1", copy, "--yes")
    assert PNG not in bytes_in(db_path.parent / "files")


def test_prune_spares_what_was_pinned_while_it_asked(cli, db_url, monkeypatch):
    pin = "UPDATE chat_conversations SET pinned = true"
    monkeypatch.setattr(Run, "confirm", lambda *_: sql(db_url, pin))
    assert "Deleted 0" in cli("prune", "--ChatStore.retention_days=0.000000001")
    assert len(cli("list", "--json")) == 1


@pytest.mark.sqlite
def test_doctor_names_each_fault_and_its_remedy(cli, db_path):
    assert "jupyter_server_config.json" in json.dumps(cli("doctor", "--json"))
    shutil.rmtree(db_path.parent / "files")
    assert "1 missing" in cli("doctor", status=1)
    assert "lacks 1" in cli("backup", "why?" if os.name == "posix" else "why", status=1)
    assert "all but 1" in cli("export", "-o", "rest.zip", status=1)
    assert (
        cli("import", "rest.zip", "--ChatStore.db_url=sqlite:///b.sqlite", "--json")["imported"]
        == 1
    )
    sql(db_path, "UPDATE chat_store_revision SET version_num = '0000'")
    assert "db upgrade" in cli("doctor", status=1)
    Path("notes.txt").write_text("Notes. " * 200)
    assert "not a database" in cli("doctor", "--ChatStore.db_url=sqlite:///notes.txt", status=1)
    cli("doctor", new := "--ChatStore.db_url=sqlite:///new.sqlite")
    assert not Path("new.sqlite").exists()
    assert cli("db", "upgrade", new, "--json") == {"revision": "0002"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["list", "--limit", "0"], "`limit`"),
        (["usage", "--since", "yesterday"], "`since`"),
        (["export"], "--output"),
        (["import", "missing.json"], "missing.json"),
        (["list", "--config", "export.zip"], "was not read"),
        (["list", "--config", "missing.py"], "missing.py"),
        (["list", "--ChatStore.db_url=sqlite:///."], "folder"),
        (["list", "--ChatStore.timeout=soon"], "soon"),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(cli, words, cause):
    assert cause in cli(*words, status=1)


def test_a_terminal_that_has_only_ascii_still_shows_a_conversation(cli):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "How many? ?" in run(
        sys.executable, "-m", "jupyter_chat_store.cli", "show", "gpt-1", env=environment
    )


def test_the_docs_list_exactly_the_commands_there_are():
    text = (PROJECT / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `((?:db )?[\w-]+)", text.partition("\n## ")[0], re.M) == [
        command.name for command in COMMANDS
    ]


@pytest.mark.slow
def test_it_works_beside_a_running_server(tmp_path):
    with LocalServer(tmp_path, "http://127.0.0.1:9") as server:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | server.environment | {"PATH": path}

        def jupyter(*words):
            return run(sys.executable, "-m", "jupyter", "chat-store", *words, env=environment)

        jupyter("import", DATA / "attachment-edit-delete.chat")
        assert server.request("GET", f"{STORE}/search?q=colony")["results"]
        assert re.search(r"adapter jupyterlab-chat +on", jupyter("doctor"))
