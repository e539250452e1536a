"""Saves a new file of any size through Jupyter's contents manager."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.services.contents.largefilemanager import (
    AsyncLargeFileManager,
    LargeFileManager,
)

CHUNK = 16 * 2**20


async def save(contents: Any, path: str, pieces: Iterator[bytes]) -> None:
    """Save ASCII text. A large file goes in chunks, if the manager is known to take them.

    Its chunks go to another name first, so that nobody takes a part of the file for a damaged chat.
    """
    takes_chunks = _takes_chunks(contents)
    text = await asyncio.to_thread(_next_chunk, pieces, CHUNK if takes_chunks else None)
    model = {"type": "file", "format": "text"}
    if len(text) < CHUNK or not takes_chunks:
        await ensure_async(contents.save(model | {"content": text}, path))
        return
    draft, number = str(PurePosixPath(path).with_name(f"restoring-{uuid.uuid4().hex}.part")), 1
    try:
        while text:
            await ensure_async(contents.save(model | {"content": text, "chunk": number}, draft))
            text, number = await asyncio.to_thread(_next_chunk, pieces, CHUNK), number + 1
        await ensure_async(contents.save(model | {"content": "", "chunk": -1}, draft))
        await ensure_async(contents.rename(draft, path))
    except Exception:
        with suppress(Exception):
            await ensure_async(contents.delete_file(draft))
        raise


def _takes_chunks(contents: Any) -> bool:
    """False if others have save hooks: they would get the draft's name, or only the first chunk."""
    if not isinstance(contents, LargeFileManager | AsyncLargeFileManager):
        return False
    # Jupyter has no public way to list the hooks that were registered.
    registered = getattr(contents, "_pre_save_hooks", []) + getattr(
        contents, "_post_save_hooks", []
    )
    hooks = [contents.pre_save_hook, contents.post_save_hook, *registered]
    return all(hook is None or _is_ours(hook) for hook in hooks)


def _is_ours(hook: object) -> bool:
    return str(getattr(hook, "__module__", "")).startswith("jupyter_chat_store.")


def _next_chunk(pieces: Iterator[bytes], size: int | None) -> str:
    """At least `size` characters, unless fewer are left. With None, all that are left."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if size and len(chunk) >= size:
            break
    return chunk.decode()
