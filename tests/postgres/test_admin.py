"""`--owner` and `--all-owners` on a shared database. `cli/test_owners.py` has their output."""

import zipfile

import pytest

from tests.cli.classroom import ANN, BOB, NOTES, fill_class
from tests.support import connected, sql

pytestmark = pytest.mark.slow

READING = (["usage"], ["list"], ["search", "penguins"], ["replies"], ["export", "first"])


@pytest.fixture
def urls(cli, admin_url, make_store, jp_asyncio_loop):
    urls = {name: cli(admin_url, "db", "add-user", name).strip() for name in (ANN, BOB)}
    stores = (make_store(db_url=url, housekeeping=False) for url in urls.values())
    jp_asyncio_loop.run_until_complete(fill_class(*stores))
    return urls


def test_only_the_admin_reads_others_and_that_changes_no_history(urls, admin_url, cli, tmp_path):
    def stored():
        columns = {"owners": "*", "messages": "*", "ledger": "*", "conversations": "owner, record"}
        return [sorted(sql(admin_url, f"SELECT {c} FROM chat_{t}")) for t, c in columns.items()]

    cli(admin_url, "db", "add-user", "new")
    before = stored()
    for words in READING:
        for flags in (["--all-owners"], ["--owner", BOB]):
            assert "need the admin's database login" in cli(urls[ANN], *words, *flags, status=1)
        assert "first" in cli(admin_url, *words, "--owner", BOB)
    assert "no owner named 'nobody'" in cli(admin_url, "search", "a", "--owner=nobody", status=1)
    assert cli(admin_url, "list", "--owner", "new") == "There are no conversations.\n"
    assert "no calls" not in cli(admin_url, "usage", "--by", "model")
    found = cli(admin_url, "search", "--best", "penguin", "--all-owners", "--json")
    assert {(row["owner"], row["snippet"][-3:]) for row in found} == {(ANN, "ann"), (BOB, "bob")}
    cli(admin_url, "export", "--all-owners", "-o", str(tmp_path / "all.zip"))
    with (
        zipfile.ZipFile(tmp_path / "all.zip") as all_,
        zipfile.ZipFile(all_.open("ann.zip")) as ann,
    ):
        assert NOTES + b" by ann" in map(ann.read, ann.namelist())
    assert stored() == before

    cli(admin_url, "db", "remove-user", ANN)
    assert len(cli(admin_url, "list", "--owner", ANN, "--json")) == 2


def test_a_user_who_holds_a_lock_keeps_only_their_own_matches_back(urls, admin_url, cli):
    with connected(urls[BOB]) as bob:
        bob.execute("BEGIN; SELECT FROM chat_owners FOR UPDATE")
        words = ("search", "penguins", "--all-owners", "--ChatStore.timeout=0.1")
        said = cli(admin_url, *words, status=1)
    assert ("asks ann" in said, "asks bob" in said, "lock timeout" in said) == (True, False, True)
    assert len(sql(admin_url, "SELECT * FROM chat_owners")) == 2
