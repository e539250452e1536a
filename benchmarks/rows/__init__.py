"""The rows by name. Each takes a plan, and gives one or more lines of the table."""

from collections.abc import Awaitable, Callable

from ..plan import Plan
from ..result import Result
from . import (
    background,
    delivery,
    footprint,
    growth,
    large_requests,
    long_chat,
    peers,
    reply,
    routes,
    usage,
    waits,
    wire,
    written,
)

Row = Callable[[Plan], Awaitable[list[Result]]]

STORE_ROWS: dict[str, Row] = {
    "append": peers.append,
    "writers": peers.writers,
    "read": peers.read,
    "delta": peers.delta,
    "list": peers.listing,
    "http": routes.page_and_append,
    "search": routes.search,
    "search-filtered": growth.filtered_search,
    "replies": growth.replies,
    "scale": growth.scale,
    "usage": usage.growth,
    "usage-waits": usage.waits,
    "delivery": delivery.delivery,
    "wire": wire.wire,
    "large-message": background.large_message,
    "erasure": background.erasure,
}
SERVER_ROWS: dict[str, Row] = {
    "reply": reply.reply,
    "long-reply": long_chat.reply,
    "long-prompt": long_chat.next_prompt,
    "long-open": long_chat.first_open,
    "long-context": long_chat.context,
    "written": written.written,
    "long-waits": waits.waits,
    "start": footprint.start,
    "memory-store": footprint.by_store_size,
    "memory-chats": footprint.by_chats,
    "memory-requests": large_requests.peak_memory,
}
HUB_ROWS: dict[str, Row] = {"hub": growth.hub, "postgres-peer": peers.on_postgres}
"""The rows that run only on PostgreSQL."""
