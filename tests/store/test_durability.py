"""What is acknowledged stays, what fails says so, and the store recovers by itself."""

import asyncio
import os
import stat
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest
from sqlalchemy.exc import DBAPIError

from jupyter_chat_store.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)
from jupyter_chat_store.store.admin import housekeeping
from jupyter_chat_store.store.conversations import abandoned_streams, rows
from tests.support import eventually, locked, sql

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")

PRELUDE = """
import asyncio, os, sys
from jupyter_chat_store.store import ChatStore
store = ChatStore(db_url=sys.argv[1], attachments_url="unused", timeout=60)
async def main():
    await store.create_conversation({"id": "c"})
    %s
asyncio.run(main())
"""


def process(db_url, *lines, **environment):
    code = PRELUDE % "\n    ".join(lines)
    command = [sys.executable, "-c", code, db_url]
    return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment)


def run(db_url, *lines, **environment):
    with process(db_url, *lines, **environment) as child:
        output = child.stdout.read().decode()
    assert child.returncode == 0
    return output


async def bodies(store):
    return [m.body for m in (await store.list_messages("c", limit=10_000)).messages]


async def test_concurrent_writes_share_commits_and_a_bad_one_fails_alone(store, monkeypatch):
    commits, writing = [], type(backend := store._database.connector.backend).writing
    monkeypatch.setattr(backend, "writing", lambda size: commits.append(size) or writing(backend))
    batches = [[{"role": "user", "body": str(n)}] for n in range(100)]
    batches[50] = [{"id": "x", "role": "user", "body": "a"}, {"id": "x", "role": "user"}]
    writes = (store.add_messages("c", batch) for batch in batches)
    results = await asyncio.gather(*writes, return_exceptions=True)
    assert [n for n, result in enumerate(results) if isinstance(result, Exception)] == [50]
    assert await bodies(store) == [str(n) for n in range(100) if n != 50]
    assert 0 < len(commits) < 50


@pytest.mark.parametrize("between", [[], ["an edit"]], ids=["alone", "around another write"])
async def test_appends_that_share_a_commit_answer_as_they_would_one_by_one(store, between):
    await store.create_conversation({"id": "d"})
    changes = []
    store.on_change(changes.append)
    first = {"id": "m", "role": "user", "body": "first"}
    results = await asyncio.gather(
        store.add_message("c", first),
        store.add_message("d", first),
        store.add_message("c", first),
        *(store.update_message("c", "m", {"metadata": {"by": edit}}) for edit in between),
        store.add_message("c", {"role": "user", "body": "second"}),
        store.add_message("c", first | {"body": "other"}),
        store.add_message("absent", first),
        store.add_message("c", {"role": "robot"}),
        store.add_message("c", {"role": "user", "body": "third"}),
        return_exceptions=True,
    )
    del results[3 : 3 + len(between)]
    assert [type(r) if isinstance(r, Exception) else (r[0].seq, r[1]) for r in results] == [
        *((1, True), (1, True), (1, False), (2, True)),
        *(ConflictError, NotFoundError, InvalidInputError, (3, True)),
    ]
    assert await bodies(store) == ["first", "second", "third"]
    stored = await store.get_conversation("c")
    assert (stored.message_count, stored.version, stored.title) == (3, 4 + len(between), "first")
    assert max(c.version for c in changes if c.conversation_id == "c") == stored.version


async def test_appends_that_share_a_commit_are_all_counted(store):
    reply = {"role": "assistant", "generations": [{"model": "m", "input_tokens": 2}]}
    await asyncio.gather(*(store.add_message("c", reply) for _ in range(20)))
    stored = await store.get_conversation("c")
    assert (stored.message_count, stored.usage.input_tokens, stored.last_model) == (20, 40, "m")
    assert (await store.usage()).total.input_tokens == 40
    assert [m.version for m in (await store.list_messages("c")).messages] == list(range(2, 22))


@pytest.mark.parametrize("size", [3, 600])
async def test_a_batch_knows_its_repeats_without_a_query_for_each(store, monkeypatch, size):
    batch = [{"id": f"m{n}", "role": "user", "body": str(n)} for n in range(size)]
    await store.create_conversation({"id": "d"})
    await store.add_messages("d", batch)
    await store.add_message("c", batch[-1])
    lookups, find = [], rows.find
    monkeypatch.setattr(rows, "find", lambda *key: lookups.append(key) or find(*key))
    added, _ = await store.add_messages("c", batch)
    assert [message.seq for message in added] == [*range(2, size + 1), 1]
    assert len(lookups) < 10


async def test_commits_are_synced_whatever_the_default(make_store, db_url, database):
    query, synced = "PRAGMA synchronous", 3
    if database == "postgresql":
        query, synced = "SHOW synchronous_commit", "on"
        db_url += "?options=-csynchronous_commit%3Doff"
    store = make_store(db_url=db_url)
    assert await store._write(lambda tx: tx.connection.exec_driver_sql(query).scalar()) == synced


async def test_reads_do_not_wait_for_the_writer(store):
    entered, release = threading.Event(), threading.Event()
    slow = asyncio.create_task(store._write(lambda tx: entered.set() or release.wait(30)))
    await eventually(entered.is_set)
    assert await bodies(store) == []
    assert not slow.done()
    release.set()
    await slow


@pytest.mark.parametrize(
    "statement",
    [
        "SELEC 1",
        "SELECT colour FROM chat_messages",
        "SELECT * FROM chat_mesages",
        "SELECT chat_tags.tag FROM chat_messages",
        "SELECT nothing(1)",
        "RELEASE SAVEPOINT absent",
    ],
)
async def test_a_bug_in_our_sql_is_no_outage_and_fails_alone(store, statement):
    def bug(tx):
        tx.connection.exec_driver_sql(statement)

    neighbour = store.add_message("c", {"role": "user", "body": "kept"})
    *errors, _ = await asyncio.gather(
        store._read(bug), store._write(bug), neighbour, return_exceptions=True
    )
    assert [isinstance(error, DBAPIError) for error in errors] == [True, True]
    assert await bodies(store) == ["kept"]


async def test_a_table_that_the_database_has_lost_is_an_outage(
    make_store, db_url, database, request
):
    if database == "postgresql":
        db_url = request.getfixturevalue("postgres").create_database()
    await (store := make_store(db_url=db_url)).check()
    sql(db_url, "DROP TABLE chat_tags")
    with pytest.raises(UnavailableError, match="chat_tags"):
        await store.list_tags()


async def test_a_locked_database_fails_writes_serves_reads_and_recovers(store, make_store, db_url):
    await store.add_message("c", {"role": "user", "body": "before"})
    await store.search("before")  # Or its indexing could take the lock when that is released.
    with locked(db_url):
        late_starter = make_store(timeout=0.1)
        assert await bodies(late_starter) == ["before"]
        with pytest.raises(UnavailableError, match="lock"):
            await late_starter.add_message("c", {"role": "user", "body": "refused"})
        with pytest.raises(UnavailableError, match="lock"):
            await late_starter.check()
    await late_starter.check()
    await late_starter.add_message("c", {"role": "user", "body": "after"})
    assert await bodies(store) == ["before", "after"]


@posix_only
@pytest.mark.sqlite
async def test_a_full_disk_fails_the_write_and_later_ones_work(store, db_url):
    output = run(
        db_url,
        "import resource",
        "before = resource.getrlimit(resource.RLIMIT_FSIZE)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, before[1]))",
        "big = store.add_message('c', {'role': 'user', 'body': 'x' * 3_000_000})",
        "print(repr((await asyncio.gather(big, return_exceptions=True))[0]))",
        "resource.setrlimit(resource.RLIMIT_FSIZE, before)",
        "await store.add_message('c', {'role': 'user', 'body': 'after'})",
    )
    assert "DiskFullError" in output
    assert await bodies(store) == ["after"]
    assert sql(db_url, "PRAGMA integrity_check") == [("ok",)]


def test_four_processes_on_a_new_path_make_one_schema_and_one_sequence(db_url):
    line = "for n in range(25): await store.add_message('c', {'role': 'user'})"
    for child in [process(db_url, line) for _ in range(4)]:
        child.communicate()
        assert child.returncode == 0
    assert sql(db_url, "SELECT count(*) FROM chat_store_info") == [(1,)]
    assert sql(db_url, "SELECT seq FROM chat_messages ORDER BY 1") == [(n + 1,) for n in range(100)]


async def test_acknowledged_writes_survive_a_kill_and_the_stream_is_interrupted(make_store, db_url):
    with process(
        db_url,
        "await store.add_message('c', {'id': 'm', 'role': 'assistant', 'status': 'streaming'})",
        "for n in range(10**6):",
        "    await store.append_delta('c', 'm', {'index': n, 'text': '.'}); print(n, flush=True)",
    ) as child:
        for _ in range(30):
            child.stdout.readline()
        assert (await make_store().get_message("c", "m")).status == "streaming"
        child.kill()
        acknowledged = 30 + len(child.stdout.readlines())
    message = await make_store().get_message("c", "m")
    assert message.status == "interrupted"
    assert len(message.body) in (acknowledged, acknowledged + 1)


async def test_a_silent_stream_is_interrupted_and_its_next_delta_revives_it(
    make_store, monkeypatch
):
    monkeypatch.setattr(housekeeping, "INTERVAL", 0.02)
    store = make_store()
    await store.create_conversation({"id": "c"})
    await store.add_message("c", {"id": "m", "role": "assistant", "status": "streaming"})
    await store.append_delta("c", "m", {"index": 0, "text": "a"})
    with monkeypatch.context() as patch:
        patch.setattr(abandoned_streams, "SILENCE", abandoned_streams.SILENCE * 0)

        async def interrupted():
            return (await store.get_message("c", "m")).status == "interrupted"

        await eventually(interrupted)
    revived = await store.append_delta("c", "m", {"index": 1, "text": "b"})
    assert (revived.status, revived.body, revived.next_index) == ("streaming", "ab", 2)


async def test_the_time_zone_of_the_writer_does_not_matter(store, db_url):
    before = datetime.now(UTC)
    given = "{'role': 'user', 'created_at': '2026-01-01T09:00:00+09:00'}"
    run(db_url, f"await store.add_messages('c', [{given}, {{'role': 'user'}}])", TZ="Asia/Tokyo")
    first, second = (await store.list_messages("c")).messages
    assert first.created_at.isoformat() == "2026-01-01T00:00:00+00:00"
    assert before <= second.created_at <= datetime.now(UTC)


async def test_nothing_is_updated_before_it_was_created(store):
    records = [
        (await store.create_conversation())[0],
        (await store.add_message("c", {"role": "user"}))[0],
        *(await store.add_messages("c", [{"role": "user"}] * 2))[0],
        (await store.fork("c"))[0],
    ]
    assert [record for record in records if record.updated_at < record.created_at] == []


@pytest.mark.parametrize(("limit", "has_more"), [(1001, True), (1002, False), (1003, False)])
async def test_a_long_page_is_the_newest_messages_too(store, limit, has_more):
    added, _ = await store.add_messages("c", [{"role": "user"}] * 1003)
    await store.delete_message("c", added.pop(500).id)
    page = await store.list_messages("c", limit=limit)
    assert (page.messages, page.has_more) == (added[-limit:], has_more)


async def test_objects_and_lists_come_back_after_a_restart(store, make_store):
    metadata = {"z": {"y": [1, {"x": None}]}, "a": 10**30}
    await store.update_conversation("c", {"tags": ["b", "a"], "metadata": metadata})
    await store.close()
    found = await make_store().get_conversation("c")
    assert (found.tags, list(found.metadata.items())) == (["b", "a"], list(metadata.items()))


async def test_python_callers_are_checked_too(store):
    from jupyter_chat_store import Message

    with pytest.raises(InvalidInputError, match="`role`"):
        await store.add_message("c", Message(role="robot"))
    message, _ = await store.add_message("c", Message(role="user", metadata={"b": b"x"}))
    assert message.metadata == {"b": "eA=="}


async def test_owners_share_nothing(make_store, db_url, database, request):
    if database == "postgresql":  # As the admin, whom only the store's own queries confine.
        db_url = request.getfixturevalue("postgres").create_database()
    store = make_store(db_url=db_url)
    await store.create_conversation({"id": "c"})
    await store.add_message("c", {"id": "m", "role": "user", "body": "mine", "generations": [{}]})
    other = make_store(db_url=db_url, owner="other")
    assert (await other.list_conversations()).conversations == []
    assert [len((await each.search("mine")).results) for each in (store, other)] == [1, 0]
    assert [(await each.usage()).total.calls for each in (store, other)] == [1, 0]
    with pytest.raises(NotFoundError):
        await other.list_messages("c")
    await other.create_conversation({"id": "c"})
    await other.add_message("c", {"id": "m", "role": "user", "body": "theirs"})
    await other.delete_conversation("c")
    assert await bodies(store) == ["mine"]


@posix_only
@pytest.mark.sqlite
async def test_the_files_are_private(store, db_path):
    files = [db_path.parent, *db_path.parent.rglob("*")]
    assert len(files) > 4
    for file in files:
        assert stat.S_IMODE(file.stat().st_mode) == (0o700 if file.is_dir() else 0o600), file


@posix_only
@pytest.mark.sqlite
@pytest.mark.parametrize("file_in_its_place", [False, True])
async def test_a_folder_that_goes_away_is_an_outage_until_it_is_back(
    store, db_path, file_in_its_place
):
    await store.search("until the first chores are done")
    away = db_path.parent.rename(db_path.parent.with_name("away"))
    if file_in_its_place:
        db_path.parent.touch()
    with pytest.raises(UnavailableError, match="is gone"):
        await store.add_message("c", {"role": "user"})
    db_path.parent.unlink(missing_ok=True)
    away.rename(db_path.parent)
    await asyncio.sleep(0.3)
    assert (await store.add_message("c", {"role": "user"}))[0].seq == 1
