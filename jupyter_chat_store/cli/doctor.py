"""Says which config, database and adapters are in use, and what to do about each fault."""

from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from .._version import __version__
from ..client import discovery
from ..errors import ChatStoreError
from ..records import JsonObject
from ..store.admin import maintenance
from ..store.engine.findings import Finding
from .command import Run
from .output import print_json, print_table

_HOSTS = ("jupyter-ai", "jupyterlab-chat", "jupyter-collaboration", "jupyter-server-documents")


def doctor(run: Run) -> None:
    """Check the config, the database and the running servers. It changes nothing."""
    findings = [
        Finding("version", __version__),
        Finding("config", ", ".join(run.config_files) or "no files: all is at its default"),
        _extension(),
        Finding("hosts", ", ".join(filter(None, map(_installed, _HOSTS))) or "none installed"),
        *maintenance.examine(run.store),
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
