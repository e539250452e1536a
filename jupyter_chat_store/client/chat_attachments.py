"""The methods of a `Chat` that upload and download its files."""

# Keeps the signatures short in `help()` and in a notebook.
from __future__ import annotations

import mimetypes
from os import PathLike

from ..ids import new_id
from ..records import Attachment, JsonObject, Message
from .chat_base import ChatBase
from .connection import segment, upload_and_name
from .decoding import decode
from .modes import operation


class AttachmentMethods(ChatBase):
    @operation
    def attach(
        self,
        file: str | PathLike[str] | bytes,
        *,
        name: str | None = None,
        mime_type: str | None = None,
        message: str | Message | None = None,
    ) -> Attachment:
        """Upload a file, to keep with the conversation.

        Args:
            file: The file's path, or its bytes.
            name: The name to store. By default, the name in the path.
            mime_type: The file's type. By default, it is guessed from the name.
            message: The message that the file belongs to, or its id.

        Returns:
            The attachment's record.

        Raises:
            NotFoundError: The conversation or the message does not exist.
            GoneError: The message has been deleted.
            TooLargeError: The file is over `ChatStoreLimits.max_attachment_bytes`.
            OSError: The file can't be read.
        """
        upload, name = upload_and_name(file, name)
        # For `data.csv.gz` the guess is CSV, which the compressed bytes are not.
        guess, compression = mimetypes.guess_type(name or "")
        response = self._connection.request(
            "POST",
            f"{self._route}/attachments",
            query={"id": new_id(), "name": name, "message_id": message and segment(message)},
            upload=upload,
            content_type=mime_type or (not compression and guess) or "application/octet-stream",
        )
        return self._connection.read(Attachment, response)

    @operation
    def attachments(self) -> list[Attachment]:
        """List the conversation's attachments.

        Returns:
            Their records, oldest first.

        Raises:
            NotFoundError: The conversation has been deleted.
        """
        found = self._call(JsonObject, "GET", "/attachments")
        return decode(found["attachments"], list[Attachment])

    @operation
    def attachment(self, attachment: str | Attachment) -> Attachment:
        """Read an attachment's record. `download()` reads its bytes.

        Args:
            attachment: The attachment, or its id.

        Returns:
            The record, with the file's name, type and size.

        Raises:
            NotFoundError: There is no such attachment.
        """
        return self._call(Attachment, "GET", f"/attachments/{segment(attachment)}")

    @operation
    def download(self, attachment: str | Attachment) -> bytes:
        """Read an attachment's bytes.

        Args:
            attachment: The attachment, or its id.

        Returns:
            The whole file.

        Raises:
            NotFoundError: There is no such attachment.
        """
        route = f"{self._route}/attachments/{segment(attachment)}/content"
        return self._connection.request("GET", route).content

    @operation
    def delete_attachment(self, attachment: str | Attachment) -> None:
        """Delete an attachment.

        Args:
            attachment: The attachment, or its id.

        Raises:
            NotFoundError: There is no such attachment.
        """
        self._connection.request("DELETE", f"{self._route}/attachments/{segment(attachment)}")
