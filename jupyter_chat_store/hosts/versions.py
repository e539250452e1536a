"""The releases of each chat host that can be recorded, and the warning for one that can't."""

from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple


class Host(NamedTuple):
    package: str
    extension: str
    """The server extension that the package brings."""
    works: str
    """The release that is tested."""


JUPYTERLAB_CHAT = Host("jupyterlab-chat", "jupyterlab_chat", "0.25")
JUPYTER_AI = Host("jupyter-ai", "jupyter_ai_persona_manager", "3.2")
JUPYTER_AI_2 = Host("jupyter-ai", "jupyter_ai", "2.31")
NOTEBOOK_INTELLIGENCE = Host("notebook-intelligence", "notebook_intelligence", "6.2")


def is_enabled(host: Host, serverapp: Any) -> bool:
    extension = serverapp.extension_manager.extensions.get(host.extension)
    return bool(extension and extension.enabled)


def is_tested(host: Host) -> bool:
    """Whether the installed release is the tested one, or a patch of it."""
    return f"{version(host.package)}.".startswith(f"{host.works}.")


def not_recorded(host: Host) -> str:
    """A sentence for the log and the history panel."""
    try:
        installed = f"{host.package} {version(host.package)}"
    except PackageNotFoundError:  # Only some parts of Jupyter AI are installed.
        installed = f"This release of {host.extension}"
    return (
        f"{installed} is installed, but its chats can't be recorded. "
        f"They are recorded with {host.package} {host.works}."
    )
