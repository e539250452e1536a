import json
import re
from pathlib import Path

import pytest

from tests.cli.test_commands import cli  # noqa: F401
from tests.transfer.samples import CHAT, chatgpt

pytestmark = pytest.mark.sqlite


def test_an_import_is_tried_listed_and_undone(cli):  # noqa: F811
    Path("work").mkdir()
    Path("work/a.json").write_text(json.dumps(chatgpt("new")))
    Path("work/notes.txt").write_text("Notes")
    Path("b.chat").write_text(json.dumps(CHAT))
    dry, real = cli("import", "work", "b.chat", "--dry-run"), cli("import", "work", "b.chat")
    assert dry.splitlines()[:-1] == real.splitlines()[:-1]
    assert real.startswith("2 imported, 0 updated, 0 unchanged, 1 skipped.\nSkipped notes.txt: ")
    import_id = re.search(r"--undo (\S+)", real)[1]
    assert re.search(rf"{import_id} .* 2 +0 .*work", cli("import", "--list"))
    cli("restore", "new")
    assert cli("import", "--undo", import_id) == "2 removed, 0 reverted, 0 kept.\n"
    assert "no import with the id" in cli("import", "--undo", import_id, status=1)
    assert "either" in cli("import", status=1)


def test_a_folder_without_chats_still_lists_its_files(cli):  # noqa: F811
    Path("work").mkdir()
    Path("work/notes.txt").write_text("Notes")
    assert "1 skipped.\nSkipped notes.txt" in cli("import", "work", status=1)


def test_discover_searches_the_root_and_says_if_it_ran_out_of_time(cli):  # noqa: F811
    Path("work/d").mkdir(parents=True)
    Path("work/d/a.chat").write_text(json.dumps(CHAT))
    command = "import", "--discover", "--root", "work"
    assert "ran out of time" in cli(*command, "--ChatStoreLimits.max_discovery_seconds=0")
    assert cli(*command, "--ChatCapture.exclude=d", "--json")["imported"] == 0
    assert cli(*command, "--json")["imported"] == 1
    (found,) = cli("list", "--source", "jupyter-chat", "--json")
    assert (found["root"], found["path"]) == (str(Path("work").resolve()), "d/a.chat")


def test_among_several_paths_each_skipped_file_can_be_told_from_the_others(cli):  # noqa: F811
    for name in ("a/x.json", "b/x.json", "c/x.json"):
        Path(name).parent.mkdir()
        Path(name).write_text("[1]")
    Path("a/good.chat").write_text(json.dumps(CHAT))
    report = cli("import", "a", "b", "c/x.json", "--json")
    names = [Path(skipped["name"]).as_posix() for skipped in report["skipped"]]
    assert names == ["a/x.json", "b/x.json", "c/x.json"]


def test_a_run_inside_an_excluded_folder_imports_none_of_its_chats(cli, monkeypatch):  # noqa: F811
    Path("private/d").mkdir(parents=True)
    Path("private/d/a.chat").write_text(json.dumps(CHAT))
    monkeypatch.setattr(Path, "home", Path.cwd().resolve)
    monkeypatch.chdir("private/d")
    options = "--ChatCapture.exclude=private/*.chat", "--json"
    assert cli("import", "--discover", *options)["imported"] == 0
    assert "`ChatCapture.exclude` covers it" in cli("import", ".", *options, status=1)
    assert cli("import", "--discover", "--root", ".", *options)["imported"] == 1
