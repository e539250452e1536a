"""Finds the `.chat` files under the server's root that the store doesn't have, and imports them."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from ..store import ChatStore
from .importing import Import
from .memory_budget import MemoryLimit
from .report import ImportReport
from .server_root import ServerRoot
from .sources import in_order

# How long past its deadline to wait for a search, which a stalled disk can keep from ending.
_GRACE = 0.5


class Discovered(Struct):
    """The chat files that would be new conversations."""

    paths: list[str]
    """The files' paths, relative to the server's root."""
    timed_out: bool
    """Whether the search for chat files ran out of time, so that there may be more."""


async def discover(
    store: ChatStore, root: ServerRoot, seconds: float, memory: MemoryLimit | None = None
) -> Discovered:
    """List the chats that `import_discovered` would add, taking about `seconds` at most."""
    run = Import(store, dry_run=True, root=root, memory=memory)
    found = Discovered([], timed_out=True)
    with suppress(TimeoutError):
        # The search gets half of the time, so that some is left to read what it finds.
        async with asyncio.timeout(seconds + _GRACE):
            paths, timed_out = await _search(root, seconds / 2)
            for path in paths:
                if await _add(store, run, root, path):
                    found.paths.append(path)
            found.timed_out = timed_out
    return found


async def import_discovered(
    store: ChatStore,
    root: ServerRoot,
    seconds: float,
    *,
    dry_run: bool = False,
    memory: MemoryLimit | None = None,
) -> ImportReport:
    """Import the chat files that a search of `seconds` finds. This answers the panel's offer."""
    run = Import(store, name=root.folder, dry_run=dry_run, root=root, memory=memory)
    paths, run.report.timed_out = await _search(root, seconds)
    for path in paths:
        await _add(store, run, root, path)
    if not dry_run:
        await store.archive.answer_offer()
    return run.report


async def _search(root: ServerRoot, seconds: float) -> tuple[list[str], bool]:
    """The paths of the chat files, and whether the time ran out."""
    deadline, paths = time.monotonic() + seconds, list[str]()

    def search() -> None:
        for path in root.chat_files(deadline):
            paths.append(path)

    timed_out = True
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.to_thread(search), seconds + _GRACE)
        timed_out = False
    return sorted(paths, key=lambda path: in_order(PurePosixPath(path))), timed_out


async def _add(store: ChatStore, run: Import, root: ServerRoot, path: str) -> bool:
    """Import a file, unless it has a conversation. Returns whether that made a new one."""
    before = run.report.imported
    if await store.live_chats.at(path):
        run.report.unchanged += 1
    else:
        await run.add_found(Path(root.folder, path), path)
    return run.report.imported > before
