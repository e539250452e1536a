"""Keeps the modules that defined release 0.1.0's public names importable by their old paths.

Python asks this finder last, so it is only consulted for an import that would otherwise fail.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PREFIX = "jupyter_chat_store."
_MOVED = {
    "formats.chatgpt": "formats.apps.chatgpt",
    "formats.claude": "formats.apps.claude",
    "formats.langchain": "formats.message_lists.langchain",
    "formats.openai": "formats.message_lists.openai",
    "kernel.chat": "client.chat",
    "kernel.client": "client.store",
    "kernel.connection": "client.connection",
    "kernel.decoding": "client.decoding",
    "kernel.discovery": "client.discovery",
    "kernel.langchain_history": "client.langchain_history",
    "kernel.modes": "client.modes",
    "kernel.streams": "client.streams",
    "kernel.tables": "client.tables",
    "kernel.transcript": "client.transcript",
    "providers.calls": "listeners.calls",
    "store.archive": "store.import_export.archive",
    "store.backends": "store.engine.backends",
    "store.bundles": "store.import_export.dump_and_load",
    "store.chat_files": "store.live_chats.chat_files",
    "store.ledger": "store.usage.ledger",
    "store.maintenance": "store.admin.maintenance",
    "store.mirror": "store.live_chats.changes",
    "store.retention": "store.conversations.retention",
    "store.transaction": "store.engine.transaction",
    "store.users": "store.admin.users",
}


class OldPaths(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        is_moved = fullname.startswith(_PREFIX) and fullname.removeprefix(_PREFIX) in _MOVED
        return ModuleSpec(fullname, self) if is_moved else None

    def exec_module(self, module: ModuleType) -> None:
        """Put the real module in the place of the empty one that Python made for the old path."""
        new_path = _PREFIX + _MOVED[module.__name__.removeprefix(_PREFIX)]
        sys.modules[module.__name__] = importlib.import_module(new_path)
