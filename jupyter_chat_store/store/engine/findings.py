"""The lines of the report that `jupyter chat-store doctor` prints."""

from typing import NamedTuple


class Finding(NamedTuple):
    """One thing that `doctor` found. If it is a fault, `remedy` says what to do about it."""

    subject: str
    detail: str
    remedy: str | None = None
