"""Reads the text of attachments, for search."""

import json

from ...errors import UnavailableError
from ...records import Attachment
from ..blobs import Blobs

TEXT_BYTES = 256 * 1024
"""How much of the start of an attachment is read."""

_NEVER_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


def may_be_text(attachment: Attachment) -> bool:
    """Whether the attachment is worth reading. Many text files are uploaded without a type."""
    return attachment.size > 0 and not attachment.mime_type.startswith(_NEVER_TEXT)


def read_text(blobs: Blobs, sha256: str) -> str:
    """The start of a file's text. It is empty if the file is binary or lost. This blocks.

    Raises:
        UnavailableError: The attachments' storage can't be used now.
    """
    try:
        with blobs.open(sha256) as file:
            data = file.read(TEXT_BYTES + 1)
    except (UnavailableError, OSError):
        blobs.check()
        return ""
    text = data.decode(json.detect_encoding(data), errors="replace")
    if len(data) > TEXT_BYTES:
        # Drop the end of the last line, as a secret that is cut short would not be masked.
        text = text[: max(text.rfind("\n"), len(text) - 1000)]
    return "" if "\0" in text else text
