"""Stores the files and cells that a message has attached, as they are when it is sent.

Each is read at once, and stored after its message has been. This runs in the background, so it
never delays a message.
"""

import asyncio
import base64
import contextvars
import hashlib
import json
import logging
from collections.abc import Callable
from typing import Any

from jupyter_core.utils import ensure_async

from ..errors import ChatStoreError, NotFoundError, UnavailableError
from ..jsonsafe import json_safe
from ..records import Attachment, JsonObject
from ..store import ChatStore

MAX_BYTES = 10 * 2**20
# A notebook is read whole even if only a few of its cells are wanted.
_MAX_NOTEBOOK_BYTES = 5 * MAX_BYTES
_MAX_WAITING_BYTES = 10 * MAX_BYTES
_TOO_LARGE = f"it is over {MAX_BYTES // 2**20} MiB"

Whereabouts = Callable[[], tuple[str | None, bool]]
"""Gives the id of a chat's conversation if it has one yet, and whether changes are still queued."""


def snapshot_id(message_id: str, reference: JsonObject) -> str:
    """An attachment id that is the same each time this reference is seen on this message."""
    key = json.dumps([message_id, json_safe(reference)], sort_keys=True)
    return hashlib.sha256(key.encode()).hexdigest()[:32]


class Snapshots:
    def __init__(self, store: ChatStore, contents: Any, log: logging.Logger) -> None:
        self._store, self._contents, self._log = store, contents, log
        self._tasks: set[asyncio.Task[None]] = set()
        self._waiting_bytes = 0
        self._stopping = False

    def __len__(self) -> int:
        return len(self._tasks)

    def take(self, message_id: str, reference: JsonObject, whereabouts: Whereabouts) -> None:
        work = self._take(message_id, json_safe(reference), whereabouts)
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        self._stopping = True
        await asyncio.gather(*self._tasks)

    async def _take(self, message_id: str, reference: JsonObject, whereabouts: Whereabouts) -> None:
        try:
            record, data = await self._read(message_id, reference)
            if self._waiting_bytes + len(data) > _MAX_WAITING_BYTES:
                raise ValueError("too many are waiting for the database")
            self._waiting_bytes += len(data)
            try:
                await self._keep(record, data, whereabouts)
            finally:
                self._waiting_bytes -= len(data)
        except Exception as error:
            self._log.warning("The attachment %r was not kept: %s", reference.get("value"), error)

    async def _read(self, message_id: str, reference: JsonObject) -> tuple[Attachment, bytes]:
        path, cells = reference["value"], reference.get("cells")
        found = await ensure_async(self._contents.get(path, content=False))
        if (found.get("size") or 0) > (_MAX_NOTEBOOK_BYTES if cells else MAX_BYTES):
            raise ValueError(_TOO_LARGE)
        found = await ensure_async(self._contents.get(path, type="file", format="base64"))
        is_notebook = path.endswith(".ipynb")
        record = Attachment(
            id=snapshot_id(message_id, reference),
            message_id=message_id,
            name=found["name"],
            mime_type="application/x-ipynb+json" if is_notebook else found.get("mimetype") or "",
            metadata=reference,
        )
        return record, await asyncio.to_thread(_bytes_of, found["content"], cells)

    async def _keep(self, record: Attachment, data: bytes, whereabouts: Whereabouts) -> None:
        """Store the bytes, retrying until their message is in the store and the database is up."""
        pause = 0.02
        while True:
            conversation_id, is_behind = whereabouts()
            try:
                await self._store.get_message(conversation_id or "", record.message_id or "")
                await self._store.add_attachment(conversation_id or "", data, record)
                return
            except ChatStoreError as error:
                is_early = isinstance(error, NotFoundError) and is_behind
                if self._stopping or not (is_early or isinstance(error, UnavailableError)):
                    raise
            await asyncio.sleep(pause := min(pause * 2, 1))


def _bytes_of(content: str, cells: list[JsonObject] | None) -> bytes:
    """Decode a file's content. Of a notebook, keep only the chosen `cells` if there are any."""
    data = base64.b64decode(content)
    if cells:
        notebook, wanted = json.loads(data), {cell["id"] for cell in cells}
        notebook["cells"] = [cell for cell in notebook["cells"] if cell.get("id") in wanted]
        if not notebook["cells"]:
            raise ValueError("its cells have not been saved")
        data = json.dumps(notebook, indent=1).encode()
    if len(data) > MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    return data
