"""Release 0.1.0's own code, and a running server of each version."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.harness.local_server import LocalServer
from tests.releases.source import PROGRAMS, unpack_release
from tests.support import PROJECT, run, unavailable

# Every trait of 0.1.0, with a value that it took.
TRAITS = {
    "ChatStore": {
        "attachments_options": {},
        "owner": "ada",
        "journal_mode": "auto",
        "timeout": 20,
        "reply_timeout": 20,
        "retention_days": 3000,
        "max_retention_days": 4000,
        "prices": {"acme/m": {"input": 1, "output": 2, "cached_input": 1, "cache_write": 1}},
        "redact_patterns": [r"\bID-\d{4}\b"],
    },
    "ChatCapture": {
        "enabled": True,
        "exclude": ["private"],
        "snapshot_attachments": False,
        "write_back": False,
        "max_backlog": 10,
    },
    "ChatResume": {
        "repair_files": False,
        "restore_memory": False,
        "max_history_tokens": 1000,
        "timeout": 2,
    },
    "ChatStoreLimits": {
        "max_request_bytes": 100_000,
        "max_nesting": 20,
        "max_batch": 1000,
        "max_pending_bytes": 10_000_000,
        "max_attachment_bytes": 1000,
        "max_import_bytes": 1_000_000,
        "max_query_length": 40,
    },
}


@pytest.fixture(scope="package")
def sources(tmp_path_factory):
    """Gives the folder that holds the package of a version: "0.1.0" or "today"."""
    release = tmp_path_factory.mktemp("release")

    def source_of(version):
        if version == "today":
            return PROJECT
        if not any(release.iterdir()):
            try:
                unpack_release(release)
            except LookupError as error:
                unavailable(str(error))
        return release

    return source_of


@pytest.fixture(scope="package")
def run_program(sources, tmp_path_factory):
    """Runs a file in `programs/` with a version of the package, and gives the JSON it prints."""

    def run_with(version, name, *arguments):
        folder = tmp_path_factory.mktemp("program")
        environment = os.environ | {
            "PYTHONPATH": str(sources(version)),
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_CHAT_STORE_DB_URL": "",
        }
        output = run(sys.executable, PROGRAMS / name, *arguments, cwd=folder, env=environment)
        printed = json.loads(output)
        assert Path(printed["package"]).is_relative_to(sources(version))
        return printed

    return run_with


@pytest.fixture(scope="package")
def servers(sources, tmp_path_factory):
    """Gives the running server of a version. No test here asks a model."""
    running = {}

    def server_of(version):
        if version not in running:
            server = LocalServer(tmp_path_factory.mktemp("server"), "", dict(TRAITS))
            server.enable_only("jupyter_chat_store")
            server.environment["PYTHONPATH"] = str(sources(version))
            running[version] = server.__enter__()
        return running[version]

    yield server_of
    for server in running.values():
        server.__exit__()
