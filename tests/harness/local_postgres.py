"""A throwaway PostgreSQL cluster on loopback, with passwords, for tests and benchmarks."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.harness.local_server import free_port


def programs() -> Path | None:
    """The folder with `initdb`, which Debian keeps off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class LocalPostgres:
    """Runs while used as a context manager. Its databases belong to a role that is no superuser."""

    def __init__(self, *settings: str) -> None:
        self.port, self.password = free_port(), secrets.token_hex()
        self._settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", *settings)
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    def __enter__(self) -> "LocalPostgres":
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self.log = self._folder / "log"
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        # A locale that doesn't sort by code point, as most real ones don't.
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
        login = ("--username=postgres", "--pwfile=password", "--auth=scram-sha-256")
        self._run("initdb", "--pgdata=data", "--no-sync", *locale, *login)
        self.start()
        self.execute(f"CREATE ROLE admin LOGIN CREATEROLE PASSWORD '{self.password}'")
        return self

    def __exit__(self, *exc: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = " ".join(f"-c {setting}" for setting in (f"port={self.port}", *self._settings))
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log", "--options", options)

    def crash(self) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")

    def url(self, database: str = "postgres", role: str = "postgres") -> str:
        return f"postgresql://{role}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, options: str = "") -> str:
        """The admin's URL of a new database."""
        name = f"chats_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} OWNER admin {options}")
        return self.url(name, "admin")

    def execute(self, statement: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program: str, *arguments: str) -> None:
        folder = programs()
        if folder is None:
            raise RuntimeError("PostgreSQL's initdb was not found.")
        command = [folder / program, *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )
