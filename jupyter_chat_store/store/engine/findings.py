"""What `doctor` reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """`remedy` is set if this is a fault."""

    subject: str
    detail: str
    remedy: str | None = None
