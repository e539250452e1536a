"""Routes for import and export."""

import asyncio
import tempfile

from msgspec import Struct

from ..resume.restore import file_stem
from ..transfer import FORMATS, ExportFormat, ImportReport, export_one, import_path
from .base import Operation
from .streaming import DownloadHandler, UploadHandler

_IN_MEMORY = 2**20


class ImportQuery(Struct):
    """`name` is only for the report. `branches` imports hidden branches too, as forks."""

    name: str = "upload"
    branches: bool = False


class ExportQuery(Struct):
    format: ExportFormat = "json"


class ImportHandler(UploadHandler):
    size_limit = "max_import_bytes"

    @Operation({200: ImportReport}, query=ImportQuery, body=bytes)
    async def post(self) -> None:
        """Import the body: a file of conversations, or an archive of them."""
        upload = self.take_upload()
        try:
            await asyncio.to_thread(upload.finish)
            async with self.limits.importing:
                report = await import_path(
                    self.store,
                    upload.path,
                    name=self.query.name,
                    max_bytes=self.limits.max_import_bytes,
                    limit=self.limits.describe(self.size_limit),
                    with_branches=self.query.branches,
                )
        finally:
            await asyncio.to_thread(upload.discard)
        self.answer(report)


class ExportHandler(DownloadHandler):
    @Operation({200: bytes}, query=ExportQuery)
    async def get(self, conversation_id: str) -> None:
        """Download a conversation as a file."""
        suffix, mime_type, _ = FORMATS[self.query.format]
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            conversation = await export_one(self.store, conversation_id, self.query.format, file)
            await self.send_file(
                file, range(file.tell()), file_stem(conversation.title) + suffix, mime_type
            )
