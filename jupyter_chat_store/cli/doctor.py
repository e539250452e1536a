"""Says which config, database and adapters are in use, and what to do about each fault."""

import os
import shutil
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from .._version import __version__
from ..client import discovery
from ..errors import ChatStoreError
from ..records import JsonObject
from ..spool import files
from ..store import ChatStore
from ..store.admin import maintenance
from ..store.engine.findings import Finding
from ..transfer.intake import folder_of
from .command import Run
from .output import print_json, print_table

_HOSTS = ("jupyter-ai", "jupyterlab-chat", "jupyter-collaboration", "jupyter-server-documents")
# Bytes that must be free for the spool to count as working.
_ROOM = 2**20


def doctor(run: Run) -> None:
    """Check the config, the database, the spool and the running servers. It changes nothing."""
    findings = [
        Finding("version", __version__),
        Finding("config", ", ".join(run.config_files) or "no files: all is at its default"),
        _extension(),
        Finding("hosts", ", ".join(filter(None, map(_installed, _HOSTS))) or "none installed"),
        *maintenance.examine(run.store),
        *_spool(run.store),
        *_servers(),
    ]
    if run.args.json:
        print_json([finding._asdict() for finding in findings])
    else:
        rows = (
            (f.subject, f"FAULT: {f.detail} {f.remedy}" if f.remedy else f.detail) for f in findings
        )
        print_table(("Check", "Finding"), rows, "")
    if faults := [finding.subject for finding in findings if finding.remedy]:
        raise ChatStoreError(f"There are faults in: {', '.join(faults)}.")


def _extension() -> Finding:
    from jupyter_core.paths import jupyter_config_path
    from jupyter_server.extension.config import ExtensionConfigManager

    manager: Any = ExtensionConfigManager(read_config_path=jupyter_config_path())
    if manager.get_jpserver_extensions().get("jupyter_chat_store"):
        return Finding("extension", "enabled")
    return Finding(
        "extension",
        "It is not enabled.",
        "Run `jupyter server extension enable jupyter_chat_store`.",
    )


def _installed(package: str) -> str | None:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return None


def _spool(store: ChatStore) -> Iterator[Finding]:
    spool, ours = files.spool_folder(), (folder_of(store), files.unclaimed_folder())
    try:
        folders, used = files.folders(spool), files.bytes_used(spool)
        waiting = {folder: len(files.names_in(folder, files.WAITING)) for folder in folders}
        refused = sum(len(files.names_in(folder, files.REFUSED)) for folder in folders)
        nearest = next(folder for folder in (spool, *spool.parents) if folder.exists())
        free = shutil.disk_usage(nearest).free
    except OSError as error:
        yield Finding("spool", f"It can't be read: {error}", "Give your account access to it.")
        return
    own = sum(count for folder, count in waiting.items() if folder in ours)
    size = f"{used / 2**20:,.1f} of {files.MAX_BYTES // 2**20} MiB"
    yield Finding("spool", f"{spool}: {own:,} calls waiting, {size} used")
    for folder, count in waiting.items():
        if count and folder not in ours:
            yield Finding("spool", f"{count:,} calls in {folder} wait for another store.")
    if used > files.MAX_BYTES - _ROOM:
        remedy = "Run `jupyter chat-store list` with the settings of each store that has calls."
        yield Finding("spool", "It is full, so calls are not recorded.", remedy)
    if free < _ROOM:
        yield Finding("spool", "Its disk is full, so calls are not recorded.", "Free some space.")
    if not all(os.access(f, os.W_OK) and f.is_dir() for f in (nearest, *ours) if f.exists()):
        yield Finding("spool", "It can't be written.", "Give your account access to it.")
    if refused:
        detail = f"{refused:,} calls could not be stored."
        yield Finding("spool", detail, f"Look at its `*{files.REFUSED}` files, and delete them.")


def _servers() -> Iterator[Finding]:
    """Ask each running server for its status, since only a server knows which adapters work."""
    from jupyter_server.serverapp import list_running_servers

    for server in list_running_servers():
        if "base_url" in server:  # Jupyter AI's MCP server is listed too, without one.
            yield from _server(server["url"], server["token"])


def _server(url: str, token: str) -> Iterator[Finding]:
    try:
        server = discovery.reach(url, token, timeout=10, attempts=1)
        status = server.call(JsonObject, "GET", "/status")
    except ChatStoreError as error:
        yield Finding("server", f"{url} could not be asked. {error}")
        return
    if reason := status["database"]["reason"]:
        remedy = "It recovers by itself once that is put right."
        yield Finding("server", f"{server.url}: {reason}", remedy)
    else:
        yield Finding("server", server.url)
    for warning in status["capture"].get("warnings", ()):  # An older server has none.
        yield Finding("hosts", warning, "Install that release.")
    for name, adapter in (status["capture"]["adapters"] | status["resume"]).items():
        detail = ": ".join(filter(None, (adapter["state"], adapter["reason"])))
        remedy = "Upgrade jupyter-chat-store, or go back to a tested host."
        yield Finding(f"adapter {name}", detail, remedy if "hooks have changed" in detail else None)
