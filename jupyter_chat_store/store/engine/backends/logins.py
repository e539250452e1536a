"""PostgreSQL's roles: one for each user, which row-level security confines to one owner.

The migrations give every table a policy that looks the role up in `chat_logins`, which only the
admin can write. The admin's role owns the tables, and so is not confined. Rights are granted to a
group, because a table's list of grants has no room for thousands.
"""

import hashlib
import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from psycopg import sql
from sqlalchemy import Connection, func, select, text

from ....errors import ConflictError, UnavailableError
from ..schema import VERSION_TABLE, logins, metadata, store_info
from ..sql_runner import driver_of

_READ_ONLY = (store_info.name, logins.name, VERSION_TABLE)
_END_SESSIONS = text(
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = :role"
)
_OWNED = [table for table in metadata.sorted_tables if "owner" in table.c]


class Logins:
    """Adds and removes users' logins, on the admin's connection."""

    def __init__(
        self,
        changing: Callable[[], AbstractContextManager[Connection]],
        url_of: Callable[[str, str], str],
    ) -> None:
        self._changing, self._url_of = changing, url_of

    def add(self, owner: str, reset: bool) -> str:
        """Create the owner's login, or with `reset` give it a new password. Returns its URL."""
        with self._changing() as connection:
            group, role = _group(connection), _role(connection, owner)
            if not _exists(connection, group):
                _run(connection, "CREATE ROLE {} NOLOGIN", group)
            # An older release may have made the group, with rights on only the tables that it knew.
            grant(connection)
            if not _exists(connection, role):
                _run(connection, "CREATE ROLE {} IN ROLE {}", role, group)
            elif not reset:
                raise ConflictError(f"{owner!r} has a login. --reset gives it a new password.")
            if may_create_tables(connection, role):
                raise ConflictError(
                    "Every role may create tables in this schema, as before PostgreSQL 15. Have "
                    "its owner run: REVOKE CREATE ON SCHEMA public FROM PUBLIC"
                )
            password = secrets.token_hex(24)
            _set_password(connection, role, password)
            connection.execute(logins.delete().where(logins.c.owner == owner))
            connection.execute(logins.insert().values(owner=owner, login=role))
        return self._url_of(role, password)

    def remove(self, owner: str) -> bool:
        """Drop the owner's login and end its sessions. Returns False if the owner had no login."""
        # Committed first: from then on even the user's open connections see nothing.
        with self._changing() as connection:
            role = _role(connection, owner)
            connection.execute(logins.delete().where(logins.c.owner == owner))
            if not _exists(connection, role):
                return False
            # Only a member of the role may end its sessions and drop what it owns, such as
            # temporary tables.
            _run(connection, "GRANT {} TO CURRENT_USER", role)
        for step in ("ALTER ROLE {0} NOLOGIN", "DROP OWNED BY {0}; DROP ROLE {0}"):
            with self._changing() as connection:
                connection.execute(_END_SESSIONS, {"role": role})
                _run(connection, step, role)
        return True

    def erase(self, owner: str) -> bool:
        """Delete all of the owner's rows. False if there were none."""
        with self._changing() as connection:
            deletions = (table.delete().where(table.c.owner == owner) for table in _OWNED[::-1])
            return sum(connection.execute(deletion).rowcount for deletion in deletions) > 0


def is_admin(connection: Connection) -> bool:
    """Whether the connection's login is exempt from row-level security."""
    return not connection.scalar(select(func.row_security_active(text(f"'{logins.name}'"))))


def is_swapped(connection: Connection) -> bool:
    """Whether the client gave a user's login, but a pooler logged in with a different one."""
    given: str = driver_of(connection).info.user
    is_users = given.startswith(f"{_group(connection)}_")
    return is_users and given != connection.scalar(select(func.session_user()))


def own_owner(connection: Connection) -> str:
    """The owner that the connection's login is confined to."""
    owner = connection.scalar(select(logins.c.owner).where(logins.c.login == func.current_user()))
    if owner is None:
        raise UnavailableError(
            "This database login has no owner. Use one from `jupyter chat-store db add-user`."
        )
    return str(owner)


def may_create_tables(connection: Connection, role: str | None = None) -> bool:
    who = func.current_user() if role is None else role
    return bool(
        connection.scalar(select(func.has_schema_privilege(who, func.current_schema(), "CREATE")))
    )


def unconfined_tables(connection: Connection) -> list[str]:
    """The names of the tables that should have row-level security, but have it turned off."""
    query = text("SELECT relrowsecurity FROM pg_class WHERE oid = to_regclass(:name)")
    return [table.name for table in _OWNED if not connection.scalar(query, {"name": table.name})]


def grant(connection: Connection) -> None:
    """Give the users' group, if there is one, its rights on every table.

    TRUNCATE is never granted, because it ignores row-level security.
    """
    group = _group(connection)
    if _exists(connection, group):
        here = select(func.current_database(), func.current_schema())
        database, schema = connection.execute(here).one()
        _run(connection, "GRANT CONNECT ON DATABASE {} TO {}", database, group)
        _run(connection, "GRANT USAGE ON SCHEMA {} TO {}", schema, group)
        for name in (*metadata.tables, VERSION_TABLE):
            rights = "SELECT" if name in _READ_ONLY else "SELECT, INSERT, UPDATE, DELETE"
            _run(connection, f"GRANT {rights} ON {{}} TO {{}}", name, group)


def _set_password(connection: Connection, role: str, password: str) -> None:
    """Send only the password's hash, so that the server's statement log can't hold the password."""
    driver = driver_of(connection)
    hashed = driver.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")
    change = sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}")
    driver.execute(change.format(sql.Identifier(role), hashed.decode()))


def _group(connection: Connection) -> str:
    """The name of the users' group. It has the store's id, as a cluster may hold several stores."""
    return f"chat_{connection.execute(select(store_info.c.id)).scalar_one()[:8]}"


def _role(connection: Connection, owner: str) -> str:
    """The name of an owner's role. It is readable, and a hash makes it unique for any owner."""
    readable = re.sub(r"[^a-z0-9]+", "_", owner.lower())[:30]
    return f"{_group(connection)}_{readable}_{hashlib.sha256(owner.encode()).hexdigest()[:16]}"


def _exists(connection: Connection, role: str) -> bool:
    return connection.scalar(select(func.to_regrole(role))) is not None


def _run(connection: Connection, statement: str, *names: str) -> None:
    """Run a statement, with each `{}` replaced by one of `names` as a quoted identifier."""
    driver_of(connection).execute(sql.SQL(statement).format(*map(sql.Identifier, names)))
