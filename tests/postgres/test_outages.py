"""A database that restarts, freezes, loses an answer or refuses a login."""

import asyncio
import os
import signal
import sys
import traceback
from contextlib import contextmanager

import pytest

from jupyter_chat_store.errors import UnavailableError
from jupyter_chat_store.store.admin import housekeeping
from tests.harness.local_server import STORE, Chat, LocalServer, free_port, wait_for
from tests.harness.scripted_model import Reply, ScriptedModel
from tests.support import eventually, local_postgres, needs, sql

pytestmark = pytest.mark.slow

OURS = "FROM pg_stat_activity WHERE application_name = 'jupyter-chat-store'"
HERE = f"{OURS} AND datname = current_database()"


@pytest.fixture(scope="module")
def own_cluster():
    with local_postgres() as cluster:
        yield cluster


async def test_acknowledged_writes_of_several_stores_survive_a_crash(own_cluster, make_store):
    url, acknowledged, stop = own_cluster.create_database(), [], asyncio.Event()
    stores = [make_store(db_url=url) for _ in range(3)]
    await asyncio.gather(*(store.create_conversation({"id": "c"}) for store in stores))

    async def write(store, name):
        number = 0
        while True:
            try:
                await store.add_message("c", {"id": f"{name}-{number}", "role": "user"})
            except UnavailableError:
                await asyncio.sleep(0.05)
                continue
            acknowledged.append(f"{name}-{number}")
            number += 1
            if stop.is_set():
                return

    writers = asyncio.gather(*(write(stores[n % 3], n) for n in range(9)))
    await eventually(lambda: len(acknowledged) > 100, 60)
    await asyncio.to_thread(own_cluster.crash)
    await asyncio.to_thread(own_cluster.start)
    stop.set()
    await writers
    stored = (await stores[0].list_messages("c", limit=10**6)).messages
    assert sorted(message.id for message in stored) == sorted(acknowledged)
    assert [message.seq for message in stored] == list(range(1, len(stored) + 1))


async def test_a_restart_between_two_calls_fails_neither(own_cluster, make_store):
    store = make_store(db_url=own_cluster.create_database())
    await store.create_conversation({"id": "c"})
    await store.search("until the first chores are done")
    own_cluster.crash()
    own_cluster.start()
    assert (await store.add_message("c", {"role": "user"}))[0].seq == 1


def test_a_chat_goes_on_while_the_database_is_down_and_lands_afterwards(own_cluster, tmp_path):
    needs("jupyter_ai_jupyternaut")
    with ScriptedModel(lambda request: Reply("Three.")) as model:
        server = LocalServer(tmp_path, model.url, {"ServerApp": {"log_level": "DEBUG"}})
        server.environment["JUPYTER_CHAT_STORE_DB_URL"] = own_cluster.create_database()
        with server, Chat(server, "a.chat") as chat:
            chat.ask("Before")
            own_cluster.crash()
            chat.ask("During")
            status = server.request("GET", f"{STORE}/status")
            own_cluster.start()
            wait_for(lambda: has_caught_up(server), "capture to catch up")
            stored = server.messages("a.chat")
    assert [m["body"] for m in stored] == ["Before", "Three.", "During", "Three."]
    assert [len(m["generations"]) for m in stored] == [0, 1, 0, 1]
    assert status["database"]["state"] == "unavailable"
    assert "is unavailable" in server.log.read_text()
    assert own_cluster.password not in server.log.read_text() + str(status)


def has_caught_up(server):
    status = server.request("GET", f"{STORE}/status")
    return status["database"]["state"] == "ok" and not status["capture"]["pending"]


@contextmanager
def frozen(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


async def test_a_silent_database_is_given_up_on(make_store, db_url):
    store = make_store(reply_timeout=1)
    await store.create_conversation({"id": "c"})
    await store.search("until the first chores are done")
    pids = [pid for (pid,) in sql(db_url, f"SELECT pid {HERE}")]
    with frozen(pids), pytest.raises(UnavailableError, match="said nothing for 1 seconds"):
        await store.add_message("c", {"role": "user"})
    assert (await store.add_message("c", {"role": "user"}))[0].seq == 1


async def test_a_host_that_accepts_and_never_answers_is_given_up_on(make_store):
    held = []
    async with await asyncio.start_server(lambda *ends: held.append(ends), "127.0.0.1") as silent:
        url = f"postgresql://me@127.0.0.1:{silent.sockets[0].getsockname()[1]}/chats"
        with pytest.raises(UnavailableError, match="timeout"):
            await make_store(db_url=url, timeout=1).list_conversations()


async def test_an_idle_store_holds_no_connection_and_makes_none(make_store, db_url, monkeypatch):
    assert housekeeping.INTERVAL * 3 < 60
    monkeypatch.setattr(housekeeping, "INTERVAL", 0.2)
    store = make_store()
    await store.create_conversation({"id": "c"})
    assert sql(db_url, f"SELECT pid {HERE}")
    await eventually(lambda: not sql(db_url, f"SELECT pid {HERE}"))
    uses = store._database.uses
    await asyncio.sleep(1)
    assert store._database.uses == uses
    assert (await store.get_conversation("c")).id == "c"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://admin:s3cret@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgres://admin@127.0.0.1:{port}/postgres?password=s3cret", "authentication failed"),
        ("postgresql://admin:s3cret@127.0.0.1:{closed}/postgres", "refused"),
        ("postgresql://admin:p@s3cret@127.0.0.1:{port}/postgres", "%40"),
        ("postgresql://admin:p@ss/s3cret@127.0.0.1:{port}/postgres", "%40"),
        ("postgresql://admin:s3cret@127.0.0.1:{port}/postgres?sslmode=any", "sslmode"),
        ("postgresql://admin:s3cret@127.0.0.1:port/postgres", "not a database URL"),
        ("mysql://admin:s3cret@127.0.0.1:{closed}/chats", "SQLite file or a PostgreSQL"),
    ],
)
async def test_a_failure_names_its_cause_and_never_the_password(
    url, cause, postgres, make_store, cli, caplog
):
    url = url.format(port=postgres.port, closed=free_port())
    store = make_store(db_url=url)
    store.log.propagate = True
    with pytest.raises(UnavailableError, match=cause) as raised:
        await store.list_conversations()
    said = [*traceback.format_exception(raised.value), caplog.text]
    said += [cli(url, *words, status=1) for words in (["list"], ["doctor"], ["db", "upgrade"])]
    assert cause in caplog.text
    assert "s3cret" not in "".join(said)


async def test_a_database_in_another_encoding_is_refused(postgres, make_store):
    url = postgres.create_database("TEMPLATE template0 ENCODING LATIN1")
    with pytest.raises(UnavailableError, match="It needs UTF8"):
        await make_store(db_url=url).list_conversations()


async def test_without_psycopg_the_error_says_what_to_install(make_store, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "jupyter_chat_store.store.engine.backends.postgres")
    with pytest.raises(UnavailableError, match="`postgres` extra"):
        await make_store().list_conversations()
