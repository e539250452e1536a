"""Adds and removes the users of a shared PostgreSQL database. Everything here blocks."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ...errors import ConflictError, InvalidInputError, NotFoundError
from ..attachments.ownership import Ownership
from ..blobs import blobs_for, prefix_of
from ..engine.backends import backend_for
from ..engine.connector import Connector, OpenDatabase
from ..settings import StoreSettings

if TYPE_CHECKING:
    from ..engine.backends.logins import Logins

T = TypeVar("T")

_LONGEST_NAME = 200


class User(NamedTuple):
    """A user's login: its database URL, and the path of the user's attachments in their storage."""

    owner: str
    url: str
    attachments_prefix: str


def add(settings: StoreSettings, name: str, *, reset: bool) -> User:
    """Give a user a database login. With `reset`, an existing login gets a new password."""

    def add_(logins: "Logins", opened: OpenDatabase) -> User:
        return User(name, logins.add(name, reset), prefix_of(opened.context.store_id, name))

    return _as_admin(settings, name, add_)


def remove(settings: StoreSettings, name: str, *, erase: bool) -> int:
    """Remove a user's login and, with `erase`, their history. Returns how many files it erased.

    It is safe to repeat if it fails half way.
    """

    def remove_(logins: "Logins", opened: OpenDatabase) -> int:
        backend, store_id = opened.backend, opened.context.store_id
        is_known, blobs = logins.remove(name), blobs_for(settings, store_id, name)
        if hashes := blobs.sizes() if erase else {}:
            ownership = Ownership(backend, backend.read, store_id, name, blobs)
            if objection := ownership.objection():
                raise ConflictError(
                    f"The login is gone, but nothing was erased. {objection} If this database is "
                    "the one in use, run `db claim-attachments` with this user as "
                    "`--ChatStore.owner`, and repeat this command."
                )
            # Mark the files now, so that a repeat of this command still owns them once the records
            # are gone.
            ownership.take_if_free()
        is_known |= erase and logins.erase(name)
        for sha256 in hashes:
            blobs.remove(sha256)
        if not (is_known or hashes):
            raise NotFoundError(f"There is no user named {name!r}.")
        return len(hashes)

    return _as_admin(settings, name, remove_)


def _as_admin(settings: StoreSettings, name: str, work: Callable[["Logins", OpenDatabase], T]) -> T:
    """Check the user's name, open the database, and call `work` if this login is its admin."""
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise InvalidInputError(f"A user's name is 1 to {_LONGEST_NAME} printable characters.")
    if not backend_for(settings).has_logins:
        raise InvalidInputError("Users need PostgreSQL. Give its URL in `ChatStore.db_url`.")
    with closing(Connector(settings)) as connector:
        return connector.use(lambda opened: work(opened.backend.manage_logins(), opened))
