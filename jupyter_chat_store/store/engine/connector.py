"""Opens the database when it is needed, and turns its failures into `UnavailableError`.

After a failure the next call tries again, so the store recovers by itself.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sqlalchemy import select

from ...errors import UnavailableError
from ...ids import new_id
from ..blobs import blobs_for
from ..masking.masker import Masker
from ..settings import StoreSettings
from . import migrate
from .backends import Backend, backend_for
from .damage import DamageLog
from .schema import store_info
from .transaction import StoreContext, Transaction

T = TypeVar("T")

# After a failed attempt to open, calls get its error for this many seconds. Otherwise each of the
# calls that were waiting on the attempt would repeat it.
_REOPEN_PAUSE = 0.25
_DRAIN_WAIT = 1.0


class DiskFullError(UnavailableError):
    """An outage that `Connector.release_reserve` may end for a while."""


class OpenDatabase(NamedTuple):
    """A database that has been opened and is at a usable schema."""

    backend: Backend
    context: StoreContext

    def read(self, work: Callable[[Transaction], T]) -> T:
        """Call `work` in a read transaction, and return its result."""
        with self.backend.reading() as connection:
            return work(Transaction(connection, self.context))

    def revision(self) -> str | None:
        """The number of the last migration that the database has had."""
        with self.backend.reading() as connection:
            return migrate.revision_of(connection)


class Connector:
    """Holds the open database, and reopens it after an outage.

    Every method blocks, and may be called on any thread.
    """

    def __init__(self, settings: StoreSettings, url: str = "", *, upgrades: bool = False) -> None:
        """Nothing is opened until the first `use`.

        Args:
            settings: The store's traits.
            url: Where the REST routes are served.
            upgrades: Whether an admin has asked for the database to be migrated. Without that, a
                PostgreSQL database is migrated only if it is empty.
        """
        self.writer_id = new_id()
        self.backend: Backend | None = None
        """The backend that was last opened, even if it has failed since."""
        self.logged: str | None = None
        """The last outage that was logged, so that it is not logged again while it lasts."""
        self.damage = DamageLog(settings.log)
        self.visited_owner: str | None = None
        """The owner that was given to `visit`, if any."""
        self._settings, self._url, self._upgrades = settings, url, upgrades
        self._prices, self._masker = settings.parsed_prices(), Masker(settings.parsed_patterns())
        self._opened: OpenDatabase | None = None
        self._own_owner = ""
        self._in_use: list[None] = []
        self._opening = threading.Lock()
        self._open_failure: tuple[float, UnavailableError] | None = None

    def use(self, work: Callable[[OpenDatabase], T]) -> T:
        """Call `work` with the open database. An outage is raised as `UnavailableError`."""
        opened = self._opened
        if opened is None or opened.backend.was_replaced():
            opened = self._open()
        self._in_use.append(None)
        try:
            return work(opened)
        except Exception as error:
            outage = _outage(opened.backend, error)
            if outage is None:
                raise
        finally:
            if opened is not self._opened:
                opened.backend.disconnect()
            self._in_use.pop()
        # Drop the connections, which can stay faulty after the outage has ended: a connection that
        # was opened on a read-only file stays read-only.
        opened.backend.disconnect()
        self._opened = None
        self._log_once(outage)
        raise outage

    def visit(self, owner: str | None) -> None:
        """Work on another owner's rows from now on or, with None, on the login's own again.

        The connections are kept. Call this only while no work is running. It grants no rights: the
        database still confines a user's login.
        """
        self.visited_owner = owner
        if opened := self._opened:
            self._opened = self._for_current_owner(opened)

    def _for_current_owner(self, opened: OpenDatabase) -> OpenDatabase:
        backend, context = opened
        owner = backend.owner = (
            self._own_owner if self.visited_owner is None else self.visited_owner
        )
        if owner == context.owner:
            return opened
        blobs = blobs_for(self._settings, context.store_id, owner)
        return OpenDatabase(backend, replace(context, owner=owner, blobs=blobs))

    def release_reserve(self) -> None:
        """Free the disk space that is held back for deletions, even if the database won't open."""
        backend_for(self._settings).release_reserve()
        self._open_failure = None

    def close(self) -> None:
        """Close the connections. The next `use` makes new ones."""
        if self.backend:
            self.backend.disconnect()

    def _open(self) -> OpenDatabase:
        with self._opening:
            # Read `_opened` only once: a thread that meets an outage clears it without this lock.
            if (opened := self._opened) and not opened.backend.was_replaced():
                return opened
            self._opened = None
            self._drain()
            if (last := self._open_failure) and time.monotonic() < last[0]:
                raise last[1].with_traceback(None)
            backend = None
            try:
                backend = backend_for(self._settings)
                context = self._prepare(backend)
                self._own_owner = context.owner
                self._opened = opened = self._for_current_owner(OpenDatabase(backend, context))
                self.backend = backend
                return opened
            except UnavailableError as error:
                failure = error
            except Exception as error:
                cause = backend.describe(error) if backend else type(error).__name__
                failure = (backend and _outage(backend, error)) or UnavailableError(
                    f"The database could not be opened: {cause}."
                )
            if backend:
                backend.disconnect()
            self._open_failure = (time.monotonic() + _REOPEN_PAUSE, failure)
            self._log_once(failure)
            raise failure

    def _drain(self) -> None:
        """Wait for the old connections to end, so that for a moment this process has none.

        A process's SQLite connections share one memory mapping of the log's index. If that mapping
        was made read-only, it stays read-only for as long as any of them is open.
        """
        deadline = time.monotonic() + _DRAIN_WAIT
        while self._in_use and time.monotonic() < deadline:
            time.sleep(0.002)
        self.close()

    def _prepare(self, backend: Backend) -> StoreContext:
        """Create or migrate the database if need be, and read what the store must know of it."""
        backend.prepare(may_create=self.backend is None)
        migrate.upgrade(backend, self._upgrades)
        with backend.reading() as connection:
            backend.identify(connection)
            store_id = connection.execute(select(store_info.c.id)).scalar_one()
        return StoreContext(
            store_id=store_id,
            owner=backend.owner,
            writer=self.writer_id,
            url=self._url,
            blobs=blobs_for(self._settings, store_id, backend.owner),
            prices=self._prices,
            max_tags=self._settings.max_tags,
            masker=self._masker,
            damage=self.damage,
            search_engine=backend.search_engine,
        )

    def _log_once(self, error: UnavailableError) -> None:
        if str(error) != self.logged:
            self.logged = str(error)
            self._settings.log.warning("%s", error)


def _outage(backend: Backend, error: Exception) -> UnavailableError | None:
    """The error to raise if `error` is an outage, else None.

    Raise it outside the `except` block, so that it doesn't keep the driver's error and frames
    alive.
    """
    cause = backend.cause_of_outage(error)
    if cause is None:
        return None
    kind = DiskFullError if backend.is_disk_full(error) else UnavailableError
    return kind(f"The database at {backend.name} is unavailable: {cause}.")
