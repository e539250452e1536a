"""Says which config, database and adapters are in use, and what to do about each fault."""

import json
import urllib.request
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from .._version import __version__
from ..errors import ChatStoreError
from ..store import maintenance
from ..store.findings import Finding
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
    """Only a running server knows which of its adapters work."""
    from jupyter_server.serverapp import list_running_servers

    from ..api import PREFIX

    for server in list_running_servers():
        if "base_url" not in server or server.get("sock"):
            continue
        url = server["url"].rstrip("/")
        request = urllib.request.Request(
            f"{url}{PREFIX}/status", headers={"Authorization": f"token {server['token']}"}
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request, timeout=10
            ) as reply:
                status = json.load(reply)
        except (OSError, ValueError) as error:
            yield Finding("server", f"{url} could not be asked: {error}")
            continue
        if reason := status["database"]["reason"]:
            yield Finding(
                "server", f"{url}: {reason}", "It recovers by itself once that is put right."
            )
        else:
            yield Finding("server", url)
        for name, adapter in (status["capture"]["adapters"] | status["resume"]).items():
            reason = adapter["reason"] or ""
            remedy = (
                "Upgrade jupyter-chat-store, or go back to a tested host."
                if "hooks have changed" in reason
                else None
            )
            yield Finding(
                f"adapter {name}",
                f"{adapter['state']}: {reason}" if reason else adapter["state"],
                remedy,
            )
