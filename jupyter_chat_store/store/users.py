"""An admin's commands on the users of a shared PostgreSQL database. All of it blocks."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from ..errors import InvalidInputError, NotFoundError
from .backends import SQLite, backend_for
from .blobs import blobs_for, prefix_of
from .link import Link
from .settings import StoreSettings

if TYPE_CHECKING:
    from .backends.logins import Logins

T = TypeVar("T")

_LONGEST_NAME = 200


class User(NamedTuple):
    owner: str
    url: str
    attachments_prefix: str


def add(settings: StoreSettings, name: str, *, reset: bool) -> User:
    def add_(logins: "Logins", store_id: str) -> User:
        return User(name, logins.add(name, reset), prefix_of(store_id, name))

    return _as_admin(settings, name, add_)


def remove(settings: StoreSettings, name: str, *, erase: bool) -> None:
    """Safe to repeat, if it fails half way."""

    def remove_(logins: "Logins", store_id: str) -> None:
        is_known = logins.remove(name)
        if erase:
            is_known |= logins.erase(name)
            blobs = blobs_for(settings, store_id, name)
            for sha256 in blobs.sizes():
                blobs.remove(sha256)
                is_known = True
        if not is_known:
            raise NotFoundError(f"There is no user named {name!r}.")

    _as_admin(settings, name, remove_)


def _as_admin(settings: StoreSettings, name: str, work: Callable[["Logins", str], T]) -> T:
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise InvalidInputError(f"A user's name is 1 to {_LONGEST_NAME} printable characters.")
    if isinstance(backend_for(settings), SQLite):
        raise InvalidInputError("Users need PostgreSQL. Give its URL in `ChatStore.db_url`.")
    from .backends.postgres import PostgreSQL

    with closing(Link(settings)) as link:
        return link.use(
            lambda opened: work(
                cast(PostgreSQL, opened.backend).manage_logins(), opened.scope.store_id
            )
        )
