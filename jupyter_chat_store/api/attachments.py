"""Routes for attachments. Uploads and downloads are streamed, never held in memory."""

import re
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from ..errors import ChatStoreError
from ..records import Attachment, Id
from .base import ApiHandler, Operation
from .streaming import DownloadHandler, UploadHandler

_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class UploadQuery(Struct):
    """What to call an upload, and where it belongs."""

    name: Annotated[str, Meta(min_length=1, max_length=1000)] = "attachment"
    """The file's name."""
    message_id: Id | None = None
    """The message to attach the file to. If left out, it belongs only to the conversation."""
    id: Id | None = None
    """The attachment's id, made by the store if left out. Give one for safe retries."""


class Attachments(Struct):
    """A conversation's attachments."""

    attachments: list[Attachment]
    """The attachments' records, oldest first."""


class RangeError(ChatStoreError):
    status = 416
    reason = "range_not_satisfiable"


class AttachmentsHandler(UploadHandler):
    size_limit = "max_attachment_bytes"

    @Operation({200: Attachments})
    async def get(self, conversation_id: str) -> None:
        """List a conversation's attachments."""
        self.answer(Attachments(await self.store.list_attachments(conversation_id)))

    @Operation(
        {201: Attachment, 200: Attachment},
        query=UploadQuery,
        body=bytes,
        meanings={
            "body": "The file's bytes. The `Content-Type` header gives its `mime_type`.",
            201: "The new attachment.",
            200: "The attachment that was already stored with this `id`.",
        },
    )
    async def post(self, conversation_id: str) -> None:
        """Upload the body as an attachment, typed by its Content-Type."""
        upload = self.take_upload()
        fields = {name: value for name, value in asdict(self.query).items() if value}
        fields["mime_type"] = self.request.headers.get("Content-Type", "")
        record, created = await self.store.add_attachment(conversation_id, upload, fields)
        self.answer(record, created=created)

    async def begin_body(self) -> None:
        await self.store.get_conversation(self.path_kwargs["conversation_id"])
        await super().begin_body()


class AttachmentHandler(ApiHandler):
    @Operation({200: Attachment})
    async def get(self, conversation_id: str, attachment_id: str) -> None:
        """Read an attachment's record."""
        self.answer(await self.store.get_attachment(conversation_id, attachment_id))

    @Operation({204: None})
    async def delete(self, conversation_id: str, attachment_id: str) -> None:
        """Delete an attachment. Its bytes go with their last reference."""
        await self.store.delete_attachment(conversation_id, attachment_id)
        self.answer()


class ContentHandler(DownloadHandler):
    @Operation(
        {200: bytes, 206: bytes, 304: None},
        meanings={
            200: "The whole file.",
            206: "The bytes that the `Range` header asks for.",
            304: "The `If-None-Match` header has the file's ETag, so nothing is sent.",
        },
    )
    async def get(self, conversation_id: str, attachment_id: str) -> None:
        """Download an attachment's bytes, with Range and ETag."""
        record, file = await self.store.open_attachment(conversation_id, attachment_id)
        with file:
            self.set_header("ETag", f'"{record.sha256}"')
            self.set_header("Accept-Ranges", "bytes")
            if self.check_etag_header():
                self.set_status(304)
            else:
                await self.send_file(file, self._range(record), record.name, record.mime_type)

    def _range(self, record: Attachment) -> range:
        """The bytes that a Range header asks for.

        A header that is malformed, or asks for several ranges, is ignored, as HTTP allows.
        """
        size, headers = record.size, self.request.headers
        asked = _RANGE.fullmatch(headers.get("Range", ""))
        unchanged = headers.get("If-Range") in (None, f'"{record.sha256}"')
        if not (asked and unchanged and any(asked.groups())):
            return range(size)
        first, last = asked.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            raise RangeError(f"The Range is outside the attachment's {size} bytes.")
        self.set_status(206)
        self.set_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        return range(start, end)
