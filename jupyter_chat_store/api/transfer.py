"""Routes for import and export."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated

from jupyter_core.utils import ensure_async
from msgspec import Meta, Struct

from ..resume.restore import file_stem
from ..store import ImportRecord
from ..transfer import (
    FORMATS,
    Discovered,
    ExportFormat,
    ImportReport,
    MemoryLimit,
    ServerRoot,
    UndoReport,
    discover,
    export_one,
    import_discovered,
    import_path,
    undo_import,
)
from . import allocator
from .base import ApiHandler, Operation
from .collector import fewer_full_collections
from .streaming import DownloadHandler, UploadHandler

_IN_MEMORY = 2**20
_TRIM_EVERY = 16 * 2**20


class ImportQuery(Struct):
    """How to import an uploaded file."""

    name: str = "upload"
    """What the report calls the file."""
    branches: bool = False
    """Import hidden branches too, as forks."""
    dry_run: bool = False
    """Report what would be imported, and store nothing."""
    path: str | None = None
    """Where a `.chat` file was read from: absolute, or relative to the server's root.

    If left out, it is `name`. If the server has the same file there, the conversation keeps that
    path.
    """


class DiscoverQuery(Struct):
    dry_run: bool = False
    """Report what would be imported, and store nothing."""


class ImportsQuery(Struct):
    limit: Annotated[int, Meta(ge=1)] = 50
    """The most imports to return."""


class Imports(Struct):
    """The imports that have not been undone."""

    imports: list[ImportRecord]
    """The imports, the newest first."""


class Offer(Struct):
    """How many chats to offer for import."""

    count: int = 0
    """How many `.chat` files the store lacks. 0 once the offer has been accepted or declined."""
    timed_out: bool = False
    """Whether the search for chat files ran out of time, so that there may be more."""


class ExportQuery(Struct):
    format: ExportFormat = "json"
    """The kind of file: the whole record as `json`, a readable `markdown` or `ipynb`, a `chat`
    file for Jupyter's chat panel, or a line of `openai` fine-tuning data.
    """


def _root(handler: ApiHandler) -> ServerRoot:
    return ServerRoot(handler.store.root, handler.hosts.capture.exclude)


def _memory(handler: ApiHandler) -> MemoryLimit:
    limits = handler.limits
    return MemoryLimit(limits.max_import_memory, limits.describe("max_import_memory"))


@asynccontextmanager
async def _turn_to_import(handler: ApiHandler) -> AsyncIterator[None]:
    async with handler.limits.importing:
        with fewer_full_collections():
            yield


def _trimming() -> Callable[[int, int], None]:
    """A `progress` function that frees a large conversation's memory before the next is read."""
    trimmed_at = 0

    def progress(done: int, total: int) -> None:
        nonlocal trimmed_at
        if done - trimmed_at > _TRIM_EVERY:
            trimmed_at = done
            allocator.trim()

    return progress


async def _discover(handler: ApiHandler) -> Discovered:
    seconds = handler.limits.max_discovery_seconds
    return await discover(handler.store, _root(handler), seconds, _memory(handler))


async def _may(handler: ApiHandler, action: str, resource: str) -> bool:
    answer = handler.authorizer.is_authorized(handler, handler.current_user, action, resource)
    return bool(await ensure_async(answer))


class ImportHandler(UploadHandler):
    size_limit = "max_import_bytes"

    @Operation(
        {200: ImportReport},
        query=ImportQuery,
        body=bytes,
        meanings={"body": "The bytes of the file or archive. Its content tells its format."},
    )
    async def post(self) -> None:
        """Import the body: a file of conversations, or an archive of them."""
        upload, root, original = self.take_upload(), _root(self), None
        try:
            await asyncio.to_thread(upload.finish)
            allocator.note_size(upload.size)
            if await _may(self, "read", "contents"):
                name = self.query.path or self.query.name
                original = await asyncio.to_thread(root.original_of, upload.path, name)
            async with _turn_to_import(self):
                report = await import_path(
                    self.store,
                    original or upload.path,
                    name=self.query.name,
                    max_bytes=self.limits.max_import_bytes,
                    limit=self.limits.describe(self.size_limit),
                    with_branches=self.query.branches,
                    dry_run=self.query.dry_run,
                    root=root,
                    memory=_memory(self),
                    progress=_trimming(),
                )
        finally:
            await asyncio.to_thread(upload.discard)
        self.answer(report)


class DiscoverHandler(ApiHandler):
    @Operation({200: Discovered})
    async def get(self) -> None:
        """List the `.chat` files under the server's root that the store doesn't have."""
        await self.authorize("read", "contents")
        self.answer(await _discover(self))

    @Operation({200: ImportReport}, query=DiscoverQuery)
    async def post(self) -> None:
        """Import the `.chat` files under the server's root that the store doesn't have."""
        await self.authorize("read", "contents")
        seconds, dry_run = self.limits.max_discovery_seconds, self.query.dry_run
        async with _turn_to_import(self):
            report = await import_discovered(
                self.store, _root(self), seconds, dry_run=dry_run, memory=_memory(self)
            )
        self.answer(report)


class OfferHandler(ApiHandler):
    @Operation({200: Offer})
    async def get(self) -> None:
        """Count the chats that the history panel should offer to import: none once it has."""
        offer = Offer()
        if (
            self.hosts.capture.enabled
            and await _may(self, "write", self.auth_resource)
            and await _may(self, "read", "contents")
            and not await self.store.archive.is_offer_answered()
        ):
            found = await _discover(self)
            offer = Offer(len(found.paths), found.timed_out)
        self.answer(offer)

    @Operation({204: None})
    async def delete(self) -> None:
        """Decline the offer, for good."""
        await self.store.archive.answer_offer()
        self.answer()


class ImportsHandler(ApiHandler):
    @Operation({200: Imports}, query=ImportsQuery)
    async def get(self) -> None:
        """List the imports, with their ids."""
        self.answer(Imports(await self.store.archive.imports(self.query.limit)))


class UndoHandler(ApiHandler):
    @Operation({200: UndoReport})
    async def post(self, import_id: str) -> None:
        """Remove what an import added, except from conversations that have gone on since."""
        async with self.limits.importing:
            in_use = set(filter(None, self.hosts.capture.open_chats().values()))
            self.answer(await undo_import(self.store, import_id, in_use))


class ExportHandler(DownloadHandler):
    @Operation({200: bytes}, query=ExportQuery, meanings={200: "The file, in the given `format`."})
    async def get(self, conversation_id: str) -> None:
        """Download a conversation as a file."""
        suffix, mime_type, _ = FORMATS[self.query.format]
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            conversation = await export_one(self.store, conversation_id, self.query.format, file)
            await self.send_file(
                file, range(file.tell()), file_stem(conversation.title) + suffix, mime_type
            )
