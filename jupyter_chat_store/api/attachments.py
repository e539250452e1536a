"""Routes for attachments. Their bytes stream both ways."""

import asyncio
import re
from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Struct
from tornado.iostream import StreamClosedError

from ..errors import ChatStoreError, InvalidInputError
from ..records import Attachment, Id
from ..store import Upload
from .base import ApiHandler, Operation

_CHUNK = 2**20
# What a browser shows without running anything. All else is a download, though an <img> shows SVG.
_SHOWN = re.compile(r"image/(png|jpeg|gif|webp|avif|bmp)|(audio|video)/[\w.-]+|text/plain")
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class UploadQuery(Struct):
    """With an `id`, an upload is safe to repeat."""

    name: Annotated[str, Meta(min_length=1, max_length=1000)] = "attachment"
    message_id: Id | None = None
    id: Id | None = None


class Attachments(Struct):
    """A conversation's attachments, oldest first."""

    attachments: list[Attachment]


class RangeError(ChatStoreError):
    status = 416
    reason = "range_not_satisfiable"


class AttachmentsHandler(ApiHandler):
    size_limit = "max_attachment_bytes"
    _upload: Upload | None = None

    @Operation({200: Attachments})
    async def get(self, conversation_id: str) -> None:
        """List a conversation's attachments."""
        self.answer(Attachments(await self.store.list_attachments(conversation_id)))

    @Operation({201: Attachment, 200: Attachment}, query=UploadQuery, body=bytes)
    async def post(self, conversation_id: str) -> None:
        """Upload the body as an attachment, typed by its Content-Type."""
        self.require_body()
        assert self._upload
        fields = {
            n: getattr(self.query, n)
            for n in UploadQuery.__struct_fields__
            if getattr(self.query, n)
        }
        fields["mime_type"] = self.request.headers.get("Content-Type", "")
        upload, self._upload = self._upload, None
        record, created = await self.store.add_attachment(conversation_id, upload, fields)
        self.answer(record, created=created)

    async def begin_body(self) -> None:
        if self.request.headers.get("Content-Type", "").lower().startswith("multipart/form-data"):
            raise InvalidInputError("Send the file itself as the body, not as multipart/form-data.")
        await self.store.get_conversation(self.path_kwargs["conversation_id"])
        self._upload = await self.store.begin_upload()

    async def keep_chunk(self, chunk: bytes) -> None:
        if self._upload:
            await asyncio.to_thread(self._upload.write, chunk)

    def drop_body(self) -> None:
        if self._upload:
            asyncio.get_running_loop().run_in_executor(None, self._upload.discard)
            self._upload = None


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


class ContentHandler(ApiHandler):
    @property
    def content_security_policy(self) -> str:
        return super().content_security_policy + "; sandbox"

    @Operation({200: bytes, 206: bytes, 304: None})
    async def get(self, conversation_id: str, attachment_id: str) -> None:
        """Download an attachment's bytes, with Range and ETag."""
        record, file = await self.store.open_attachment(conversation_id, attachment_id)
        with file:
            self._describe(record)
            if self.check_etag_header():
                self.set_status(304)
                return
            start, end = self._range(record)
            self.set_header("Content-Length", end - start)
            file.seek(start)
            try:
                for position in range(start, end, _CHUNK):
                    self.write(await asyncio.to_thread(file.read, min(_CHUNK, end - position)))
                    await self.flush()
            except StreamClosedError:
                return
        self.finish(set_content_type=record.mime_type)

    def _describe(self, record: Attachment) -> None:
        name = re.split(r"[/\\]", record.name)[-1][:200] or "attachment"
        plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
        names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
        disposition = "inline" if _SHOWN.fullmatch(record.mime_type) else "attachment"
        headers = {
            "Content-Type": record.mime_type,
            "Content-Disposition": f"{disposition}; {names}",
            "ETag": f'"{record.sha256}"',
            "Accept-Ranges": "bytes",
            "Cache-Control": "private, no-cache",
            "X-Content-Type-Options": "nosniff",
            # Another site's <img> would be sent this user's cookie.
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        for header, value in headers.items():
            self.set_header(header, value)

    def _range(self, record: Attachment) -> tuple[int, int]:
        """A range that is malformed, or one of several, is ignored, as HTTP allows."""
        size, headers = record.size, self.request.headers
        asked = _RANGE.fullmatch(headers.get("Range", ""))
        unchanged = headers.get("If-Range") in (None, f'"{record.sha256}"')
        if not (asked and unchanged and any(asked.groups())):
            return 0, size
        first, last = asked.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            raise RangeError(f"The Range is outside the attachment's {size} bytes.")
        self.set_status(206)
        self.set_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        return start, end
