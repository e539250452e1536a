"""`--owner` and `--all-owners`. Whoever can open an SQLite file is its admin."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import pytest

from jupyter_chat_store.cli import main
from jupyter_chat_store.cli.command import Run
from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.transfer import exporting
from tests.cli.classroom import ANN, BOB, NOTES, fill_class
from tests.cli.running import command_line
from tests.support import sql

pytestmark = pytest.mark.sqlite


@pytest.fixture
def places(db_url, db_path):
    return f"--ChatStore.db_url={db_url}", f"--ChatStore.attachments_url={db_path.parent / 'files'}"


@pytest.fixture
def cli(jp_environ, places, make_store, jp_asyncio_loop, tmp_path, capsys, monkeypatch):
    stores = (make_store(owner=owner, housekeeping=False) for owner in (ANN, BOB))
    jp_asyncio_loop.run_until_complete(fill_class(*stores))
    monkeypatch.chdir(tmp_path)
    run = command_line(capsys, monkeypatch)
    return lambda *words, **more: run(*places, *words, **more)


def test_conversations_are_listed_shown_and_searched_across_owners(cli):
    listed = cli("list", "--all-owners", "--limit", "3", "--json")
    assert [(c["owner"], c["title"]) for c in listed] == [
        (BOB, "bob second"),
        (ANN, "ann second"),
        (BOB, "bob first"),
    ]
    assert re.search(
        r"ann +second .*There are more", cli("list", "--all-owners", "--limit=2"), re.S
    )
    assert [c["title"] for c in cli("list", "--owner", ANN, "--tag=lab", "--json")] == ["ann first"]
    assert "For bob" in cli("show", "first", "--owner", BOB)
    found = cli("search", "penguins", "--owner", ANN, "--owner", BOB, "--limit=3", "--json")
    assert [(r["owner"], r["snippet"][-3:]) for r in found] == [
        (BOB, "bob"),
        (ANN, "ann"),
        (BOB, "bob"),
    ]
    assert re.search(
        r"best matches.*ann +first", cli("search", "penguin", "x", "--all-owners"), re.S
    )


def test_usage_is_summed_over_owners_or_split_by_them(cli):
    def costs(*words):
        report = cli("usage", *words, "--json")
        rows = [(row["key"], row["subkey"], row["cost_usd"]) for row in report["rows"]]
        return rows, report["total"]["cost_usd"], report["total"]["thumbs_down"]

    assert costs("--all-owners") == ([("m-first", None, 11), ("m-second", None, 11)], 22, 2)
    assert costs("--by", "owner") == ([(BOB, None, 20), (ANN, None, 2)], 22, 2)
    assert costs("--by", "owner", "--until", "2026-02-01") == ([(ANN, None, 1)], 1, 1)
    assert costs("--owner", ANN, "--then-by", "provider")[0][0] == ("m-first", "acme", 1)
    assert costs("--all-owners", "--by", "conversation")[0][:2] == [
        ("first", BOB, 10),
        ("first", ANN, 1),
    ]
    assert costs("--all-owners", "--by", "tag") == (
        [("exam", None, 11), ("lab", None, 11), (None, None, 11)],
        22,
        2,
    )
    assert costs("--all-owners", "--tag=lab", "--provider=acme")[0] == [("m-first", None, 11)]
    assert costs("--all-owners", "--model=m-second", "--source=api")[1] == 11
    assert re.search(r"first +ann .* ann first", cli("usage", "--all-owners", "--by=conversation"))
    monthly = csv.DictReader(io.StringIO(cli("usage", "--by=owner", "--then-by=month", "--csv")))
    assert [(row["owner"], row["month"], row["cost_usd"]) for row in monthly] == [
        (BOB, "2026-02", "10.0"),
        (BOB, "2026-03", "10.0"),
        (ANN, "2026-01", "1.0"),
        (ANN, "2026-03", "1.0"),
    ]


def test_replies_name_their_owners_and_a_limit_keeps_the_newest_of_all(cli):
    rows = csv.DictReader(io.StringIO(cli("replies", "--all-owners", "--rating", "-1", "--csv")))
    assert [(row["owner"], row["reply"]) for row in rows] == [(BOB, "For bob"), (ANN, "For ann")]
    newest = cli("replies", "--all-owners", "--limit", "3", "--json")
    assert [row["title"] for row in newest] == ["bob second", "bob first", "ann second"]
    table = cli("replies", "--all-owners", "--limit", "3")
    assert re.findall(r"For (\w+)|(more)", table) == [
        ("bob", ""),
        ("ann", ""),
        ("bob", ""),
        ("", "more"),
    ]
    lines = cli("replies", "--all-owners", "--tag", "lab", "--format", "openai").splitlines()
    assert [[m["content"] for m in json.loads(line)["messages"]] for line in lines] == [
        [f"Penguins, asks {name}", f"For {name}"] for name in ("bob", "ann")
    ]


def test_an_admin_who_names_no_owner_is_told_of_the_others(cli, places, capsys):
    for words in (["usage"], ["list"], ["search", "penguins"], ["replies"]):
        assert main([*places, *words]) == 0
        out, err = capsys.readouterr()
        assert (out, "2 other owners. Pass --owner NAME or --all-owners" in err) == ("", True)
    assert main([*places, "list", "--archived", "--ChatStore.owner=ann"]) == 0
    assert capsys.readouterr() == ("There are no conversations.\n", "")


def test_a_wrong_choice_of_owners_is_an_error(cli):
    for words, cause in (
        (["list", "--owner", "anne"], "no owner named 'anne'. Did you mean 'ann'?"),
        (["export", "-o", "none.zip", "--owner", ""], "no owner named ''"),
        (["usage", "--owner", ANN, "--all-owners"], "not both"),
        (["export", "first", "--all-owners"], "one --owner"),
        (["list", "--all-owners", "--limit", "0"], "`limit`"),
        (["usage", "--by", "day", "--then-by", "tag"], "only with --by owner"),
    ):
        assert cause in cli(*words, status=1)
    assert not Path("none.zip").exists()


def test_each_owner_is_handed_all_of_their_own_data_and_no_other(cli):
    assert "with 2 conversations" in cli("export", "--owner", ANN, "-o", "ann.zip")
    assert "with 4 conversations" in cli("export", "--all-owners", "-o", "all.zip")
    with zipfile.ZipFile("all.zip") as everyone:
        bobs, anns = everyone.namelist()
        assert (anns, "/" in bobs) == ("ann.zip", False)
        Path("bob.zip").write_bytes(everyone.read(bobs))
    for name, owner in (("ann", ANN), ("bob", BOB)):
        with zipfile.ZipFile(f"{name}.zip") as own:
            files = [own.read(n) for n in own.namelist() if n.startswith("attachments/")]
        assert files == [NOTES + f" by {name}".encode()]
        copy = f"--ChatStore.owner=copy of {name}"
        cli("import", f"{name}.zip", copy)
        assert cli("export", "second", copy) == cli("export", "second", "--owner", owner)


def test_a_file_that_is_not_the_attachment_is_not_exported(cli, db_path):
    (file,) = db_path.parent.glob("files/*/ann/??/*")
    file.write_bytes(b"The admin's own secret")
    assert "all but 1 attachments" in cli("export", "--owner", ANN, "-o", "ann.zip", status=1)
    with zipfile.ZipFile("ann.zip") as own:
        assert not [name for name in own.namelist() if name.startswith("attachments/")]


def test_an_admins_search_leaves_attachments_for_their_owner_to_index(cli, db_path):
    (file,) = db_path.parent.glob("files/*/ann/??/*")
    file.rename("away")
    assert cli("search", "--best", "penguin", "--owner", ANN, "--json")
    Path("away").rename(file)
    assert cli("search", "--best", "albatross", "--ChatStore.owner=ann", "--json")


def test_one_owners_spoiled_rows_hide_no_others(cli, db_url):
    sql(db_url, f"UPDATE chat_conversations SET active_at = {2**63 - 1} WHERE owner <> 'ann'")
    said = cli("list", "--all-owners", "--limit", "1", status=1)
    assert ("ann second" in said, "O\\'Neil" in said, "could not be read" in said) == (True,) * 3


async def test_a_path_is_under_each_owners_own_root(cli, db_url):
    files = [(ANN, "/home/ann", "hw.chat"), (ANN, "/home/ann", "old/hw.chat")]
    files += [(BOB, "/home/bob", "hw.chat"), (BOB, "/srv/bob", "hw.chat")]
    for number, (owner, root, path) in enumerate(files):
        store = ChatStore(root, db_url=db_url, owner=owner, housekeeping=False)
        await store.create_conversation({"id": f"c{number}", "path": path, "archived": number == 0})
        await store.add_message(f"c{number}", {"role": "assistant", "body": str(number)})
        await store.close()
    words = "replies", "--all-owners", "--path", "hw.chat", "--json"
    assert [row["reply"] for row in cli(*words)] == ["3", "2", "0"]
    assert [row["reply"] for row in cli(*words, "--limit=1")] == ["3"]
    assert "`since`" in cli(*words, "--path=none", "--since=soon", status=1)


def test_an_export_that_breaks_off_leaves_no_zip_that_looks_whole(cli, monkeypatch):
    async def fail_for_ann(store, out):
        if store._database.connector.visited_owner == ANN:
            raise OverflowError

    monkeypatch.setattr(exporting, "_write_ledger", fail_for_ann)
    assert "'ann' could not be read" in cli("export", "--owner", ANN, "-o", "ann.zip", status=1)
    assert not Path("ann.zip").exists()
    assert "'ann' could not be read" in cli("export", "--all-owners", "-o", "all.zip", status=1)
    with zipfile.ZipFile("all.zip") as everyone:
        assert ["Bob" in name for name in everyone.namelist()] == [True]


def test_a_command_for_all_owners_leaves_the_admins_own_calls_in_the_spool(cli, monkeypatch):
    taken = []
    monkeypatch.setattr(Run, "take_in_spool", lambda run: taken.append(run.args.command.name))
    cli("usage", "--by", "owner")
    cli("usage", "--then-by", "owner")
    cli("prune", "--all-owners")
    cli("search", "penguins", "--owner", ANN)
    cli("list")
    assert taken == ["list"]
