"""The bases of handlers that receive or send files, which may be too large to hold in memory."""

import asyncio
import re
from typing import IO
from urllib.parse import quote

from ..errors import InvalidInputError
from ..store import Upload
from .base import ApiHandler

# The types that a browser can show without running any script. Every other type is sent as a
# download. An <img> still shows an SVG that is sent that way.
_SHOWN = re.compile(r"image/(png|jpeg|gif|webp|avif|bmp)|(audio|video)/[\w.-]+|text/plain")


class UploadHandler(ApiHandler):
    _upload: Upload | None = None

    def take_upload(self) -> Upload:
        """Give the finished upload. The caller must then either store it or discard it."""
        self.require_body()
        assert self._upload
        upload, self._upload = self._upload, None
        return upload

    async def begin_body(self) -> None:
        if self.request.headers.get("Content-Type", "").lower().startswith("multipart/form-data"):
            raise InvalidInputError("Send the file itself as the body, not as multipart/form-data.")
        self._upload = await self.store.begin_upload()

    async def keep_chunk(self, chunk: bytes) -> None:
        if self._upload:
            await asyncio.to_thread(self._upload.write, chunk)

    def drop_body(self) -> None:
        if self._upload:
            asyncio.get_running_loop().run_in_executor(None, self._upload.discard)
            self._upload = None


class DownloadHandler(ApiHandler):
    @property
    def content_security_policy(self) -> str:
        return super().content_security_policy + "; sandbox"

    async def send_file(self, file: IO[bytes], span: range, name: str, mime_type: str) -> None:
        name = re.split(r"[/\\]", name)[-1][:200] or "attachment"
        plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
        names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
        disposition = "inline" if _SHOWN.fullmatch(mime_type) else "attachment"
        headers = {
            "Content-Disposition": f"{disposition}; {names}",
            "Cache-Control": "private, no-cache",
            "X-Content-Type-Options": "nosniff",
            # Stops other sites from embedding the file, which the browser would fetch with this
            # user's cookie.
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        for header, value in headers.items():
            self.set_header(header, value)
        await self.send_in_pieces(file, span, mime_type)
