"""Limits on what one request may ask for. Capture and Python callers are not bound by them."""

import asyncio
from typing import Any

from traitlets import Float, Int, default
from traitlets.config import Configurable

from ..errors import InvalidInputError, TooLargeError
from ..jsonsafe import MAX_DEPTH


class ChatStoreLimits(Configurable):
    max_request_bytes = Int(32 * 2**20, min=1, help="The size of a JSON request.").tag(config=True)
    max_request_memory = Int(
        min=1,
        help="""About how much memory one JSON request may need, in bytes.

        By default 400 MiB, or 12.5 times `max_request_bytes` if that is more.""",
    ).tag(config=True)
    max_nesting = Int(
        64, min=1, max=MAX_DEPTH - 10, help="How deep arrays and objects may nest in a request."
    ).tag(config=True)
    max_batch = Int(1000, min=1, help="How many records one batch or page may hold.").tag(
        config=True
    )

    max_pending_bytes = Int(
        128 * 2**20, min=1, help="About how much memory the JSON requests under way may hold."
    ).tag(config=True)
    max_attachment_bytes = Int(256 * 2**20, min=1, help="The size of an upload.").tag(config=True)
    max_import_bytes = Int(4 * 2**30, min=1, help="The size of an import, unpacked.").tag(
        config=True
    )
    max_import_memory = Int(
        400 * 2**20,
        min=1,
        help="""About how much memory the server may need to import one conversation, in bytes.

        It doesn't apply to `jupyter chat-store import`.""",
    ).tag(config=True)
    max_discovery_seconds = Float(
        10, min=0, help="How long a search for `.chat` files to import may take."
    ).tag(config=True)
    max_query_length = Int(1000, min=1, help="The characters in a search.").tag(config=True)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pending_bytes = 0
        # Imports run one at a time, since each holds a whole conversation in memory. The other
        # uploads wait on disk.
        self.importing = asyncio.Lock()

    @default("max_request_memory")
    def _default_request_memory(self) -> int:
        """Someone who raises `max_request_bytes` expects the larger requests to get in."""
        return max(400 * 2**20, int(12.5 * self.max_request_bytes))

    def describe(self, name: str) -> str:
        return f"the limit of {getattr(self, name):,} (`ChatStoreLimits.{name}`)"

    def check_batch(self, field: str, size: int) -> None:
        if size > self.max_batch:
            raise InvalidInputError(
                f"`{field}` is over {self.describe('max_batch')}.", "batch_too_large"
            )

    def check_memory(self, estimate: int) -> None:
        if estimate > self.max_request_memory:
            raise TooLargeError(
                f"The memory that the body needs is over {self.describe('max_request_memory')}. "
                "Send fewer values or less text at once, or upload the data as an attachment."
            )
