"""All that differs between SQLite and PostgreSQL.

`base.Backend` is what each kind of database must provide, and `search_engine.SearchEngine` is the
part of that for search. If other code needs to treat the two kinds differently, add a method there
instead of checking the kind.
"""

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from ....errors import UnavailableError
from ...settings import StoreSettings
from .base import Backend
from .sqlite import SQLite

__all__ = ["Backend", "SQLite", "backend_for"]

_EXAMPLES = "such as sqlite:////home/me/chat.sqlite or postgresql://me@host/chats"


def backend_for(settings: StoreSettings) -> Backend:
    """The backend for `settings.db_url`. Nothing is connected to or created yet."""
    # The URL may hold a password, so no error message repeats it.
    try:
        url = make_url(settings.db_url)
    except (ArgumentError, ValueError):
        raise UnavailableError(f"`ChatStore.db_url` is not a database URL, {_EXAMPLES}.") from None
    kind = url.get_backend_name()
    if kind == "sqlite" and url.database not in (None, "", ":memory:"):
        return SQLite(url.database or "", settings)
    if kind not in ("postgresql", "postgres"):
        raise UnavailableError(
            f"`ChatStore.db_url` must name an SQLite file or a PostgreSQL database, {_EXAMPLES}."
        )
    try:
        from .postgres import PostgreSQL
    except ImportError:
        raise UnavailableError(
            "PostgreSQL needs psycopg 3. Install jupyter-chat-store with its `postgres` extra, or "
            'run: pip install "psycopg[binary]"'
        ) from None
    return PostgreSQL(url, settings)
