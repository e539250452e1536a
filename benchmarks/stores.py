"""A database for each of our stores, and the filling of the big ones."""

import itertools
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine, literal, make_url, select, text

from jupyter_chat_store.store import ChatStore
from jupyter_chat_store.store.admin import users
from jupyter_chat_store.store.engine import schema

from . import corpus

RARE_EVERY = 20
"""One conversation in so many has the rare word, once."""


class Stores(ExitStack):
    """Makes databases beside the one at `url`, which is left as it is.

    Comparing two sizes in turns takes two databases. All are removed on exit, except that with
    `keep` the named ones stay for the next run.
    """

    def __init__(self, url: str, scratch: Path, *, keep: bool) -> None:
        super().__init__()
        self._url, self._keep = make_url(url), keep
        self._scratch = Path(tempfile.mkdtemp(dir=scratch))

    def url(self, name: str | None = None) -> str:
        """The database of that name or, without one, a new one."""
        is_kept = bool(name and self._keep)
        url = self._url.set(database=f"{self._url.database}_bench_{name or secrets.token_hex(4)}")
        assert url.database
        if url.get_backend_name() != "sqlite":
            self._create(url.database, is_kept)
        elif not is_kept:
            url = url.set(database=str(self._scratch / Path(url.database).name))
        return url.render_as_string(hide_password=False)

    @asynccontextmanager
    async def open(self, url: str, owner: str = "local") -> AsyncIterator[ChatStore]:
        store = ChatStore(db_url=url, attachments_url=str(self._scratch / "files"), owner=owner)
        try:
            yield store
        finally:
            await store.close()

    def login(self, url: str, owner: str) -> str:
        """The URL of a user whom row-level security confines, as on a hub."""
        admin = ChatStore(db_url=url)
        user = users.add(admin, owner, reset=True)
        self.callback(users.remove, admin, owner, erase=False)
        return user.url

    async def filled(self, conversations: int, length: int) -> str:
        """The URL of a store with so many conversations, all indexed."""
        url = self.url(f"{conversations}x{length}")
        async with self.open(url) as store:
            await fill(store, conversations, length)
        return url

    def _create(self, database: str, is_kept: bool) -> None:
        engine = engine_for(self._url)
        quoted = engine.dialect.identifier_preparer.quote(database)

        def drop() -> None:
            with engine.connect() as connection:
                connection.exec_driver_sql(f"DROP DATABASE {quoted} WITH (FORCE)")

        with engine.connect() as connection:
            if database not in connection.scalars(text("SELECT datname FROM pg_database")).all():
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")
                if not is_kept:
                    self.callback(drop)


def postgres_version(url: str) -> str | None:
    if make_url(url).get_backend_name() == "sqlite":
        return None
    with engine_for(url).connect() as connection:
        return connection.scalar(text("SHOW server_version")).split()[0]


def clone_owner(url: str, original: str, owners: list[str]) -> None:
    """In SQL, which is ten times as quick as writing the same messages for each."""
    tables = [table for table in schema.metadata.sorted_tables if "owner" in table.c]
    with engine_for(url).connect() as connection:
        for owner, table in itertools.product(owners, tables):
            rows = select(literal(owner), *list(table.c)[1:]).where(table.c.owner == original)
            connection.execute(table.insert().from_select(list(table.c), rows))


def engine_for(url: str | URL) -> Engine:
    """For running SQL behind the store's back. Each statement is committed."""
    url = make_url(url)
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+psycopg")
    return create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)


async def fill(store: ChatStore, conversations: int, length: int) -> None:
    """Fill `c0`, `c1` and so on. Each is one commit, so a fill that was cut short resumes."""
    for number in range(conversations):
        conversation, _ = await store.create_conversation({"id": f"c{number}"})
        if conversation.message_count == 0:
            seed, rare = f"{store.owner}/{number}", number % RARE_EVERY == 0
            await store.add_messages(conversation.id, corpus.messages(length, seed, rare=rare))
            if number % 50 == 49:
                print(f"  filled {number + 1} of {conversations} conversations", file=sys.stderr)
    await finish_indexing(store)
    await store.replies(limit=1)  # Or the background would work on this while a row is timed.


async def finish_indexing(store: ChatStore) -> None:
    await store.search("x", match="best")
