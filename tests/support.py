"""Helpers that the tests share."""

import asyncio
import importlib.util
import inspect
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest

PROJECT = Path(__file__).parents[1]
DATA = PROJECT / "tests" / "data"


def unavailable(reason):
    """Skip on a machine that lacks something, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needs(package):
    if importlib.util.find_spec(package) is None:
        unavailable(f'needs {package}: pip install ".[test]"')


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def new_environment(folder, *requirements):
    """The Python of a new virtual environment."""
    needs("uv")
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(*uv, "venv", "--python", sys.executable, folder)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # To compile only what gets imported is quicker, unless Python won't keep it.
    compiling = ["--compile-bytecode"] * sys.dont_write_bytecode
    run(*uv, "pip", "install", *compiling, "--python", python, *requirements)
    return str(python)


def environment_with(folder, *requirements):
    """The Python of a new environment that has this working tree, and `requirements`."""
    return new_environment(folder, "--editable", PROJECT, *requirements)


async def eventually(get, seconds=10):
    """The first true value of `get()`."""
    deadline = time.monotonic() + seconds
    while True:
        found = get()
        if found := (await found if inspect.isawaitable(found) else found):
            return found
        assert time.monotonic() < deadline, "The condition never held."
        await asyncio.sleep(0.02)


def local_postgres(*settings):
    needs("psycopg")
    from tests.harness.local_postgres import LocalPostgres, programs

    if programs() is None:
        unavailable("needs PostgreSQL's server, version 15 or later")
    return LocalPostgres(*settings)


def connected(place):
    """To a database by its URL, or to an SQLite file by its path. It commits each statement."""
    if str(place).startswith("postgresql:"):
        import psycopg

        return psycopg.connect(place, autocommit=True)
    return closing(sqlite3.connect(str(place).removeprefix("sqlite:///"), isolation_level=None))


def sql(place, statement):
    with connected(place) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def locked(place):
    """Keep others from writing, as another program might."""
    with connected(place) as connection:
        is_sqlite = isinstance(connection, sqlite3.Connection)
        connection.execute(
            "BEGIN IMMEDIATE" if is_sqlite else "BEGIN; LOCK chat_owners IN SHARE MODE"
        )
        yield


def bytes_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


class Response(NamedTuple):
    code: int
    json: Any

    @property
    def error(self):
        return self.code, self.json["reason"]


class Api:
    def __init__(self, client, base_url, headers):
        self.client, self.base_url, self.headers = client, base_url, headers

    async def __call__(self, method, path, body=None, *, headers=None, **options):
        """`path` is one of the store's routes if it starts with a slash, else one of Jupyter's."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body)
        response = await self.client.fetch(
            self.base_url + (f"api/chat-store/v1{path}" if path.startswith("/") else path),
            method=method,
            body=body,
            headers=self.headers if headers is None else headers,
            raise_error=False,
            follow_redirects=False,
            allow_nonstandard_methods=True,
            **options,
        )
        return Response(response.code, json.loads(response.body or "null"))

    def download(self, url, headers=None):
        headers = self.headers | (headers or {})
        return self.client.fetch(url, headers=headers, raise_error=False, follow_redirects=False)

    async def ok(self, method, path, body=None):
        response = await self(method, path, body)
        assert response.code < 300, response
        return response.json

    def get(self, path):
        return self.ok("GET", path)

    def post(self, path, body):
        return self.ok("POST", path, body)
