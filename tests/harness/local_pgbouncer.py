"""A throwaway PgBouncer on loopback, with the example's settings, in front of a `LocalPostgres`."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.harness.local_server import free_port, wait_for
from tests.support import PROJECT, sql, unavailable

EXAMPLES = PROJECT / "examples"


class LocalPgBouncer:
    """Runs while used as a context manager.

    `databases` has each name that clients may ask for, with the rest of its line in the config.
    `settings` take the place of the example's.
    """

    def __init__(self, postgres, databases, **settings):
        self.port, self._postgres = free_port(), postgres
        self._databases, self._settings = databases, settings
        self._program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if self._program is None:
            unavailable("needs PgBouncer")

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="pgbouncer-"))
        (self._folder / "users").write_text(f'"pgbouncer" "{self._postgres.password}"\n')
        (self._folder / "pgbouncer.ini").write_text(self._config())
        user = "nobody" if os.geteuid() == 0 else None  # PgBouncer refuses to run as root.
        if user:
            shutil.chown(self._folder, user)
        command = [self._program, "pgbouncer.ini"]
        self._process = subprocess.Popen(command, cwd=self._folder, user=user)
        try:
            wait_for(self._is_listening, "PgBouncer")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exc):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def url(self, direct_url, database):
        """The URL of one of `databases`, with the login of `direct_url`."""
        return f"{direct_url.rpartition('@')[0]}@127.0.0.1:{self.port}/{database}"

    def _config(self):
        server = f"host=127.0.0.1 port={self._postgres.port}"
        databases = [f"{name} = {server} {rest}" for name, rest in self._databases.items()]
        _, heading, example = (EXAMPLES / "pgbouncer.ini").read_text().partition("[pgbouncer]")
        here = {"listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": ""}
        settings = here | {"auth_file": "users"} | self._settings
        changes = [f"{name} = {value}" for name, value in settings.items()]
        return "\n".join(["[databases]", *databases, heading, example, *changes, ""])

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def allow_lookups(postgres, database):
    """Do what the docs ask of the superuser, so that PgBouncer can check this database's logins."""
    if not sql(postgres.url(), "SELECT 1 FROM pg_roles WHERE rolname = 'pgbouncer'"):
        postgres.execute(f"CREATE ROLE pgbouncer LOGIN PASSWORD '{postgres.password}'")
    sql(postgres.url(database), (EXAMPLES / "pgbouncer.sql").read_text())
