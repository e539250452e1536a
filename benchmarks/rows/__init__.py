"""The rows by name. Each takes a plan, and gives one or more lines of the table."""

from collections.abc import Awaitable, Callable

from ..plan import Plan
from ..result import Result
from . import delivery, footprint, growth, peers, reply, routes, wire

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
    "delivery": delivery.delivery,
    "wire": wire.wire,
}
SERVER_ROWS: dict[str, Row] = {
    "reply": reply.reply,
    "start": footprint.start,
    "memory-store": footprint.by_store_size,
    "memory-chats": footprint.by_chats,
}
HUB_ROWS: dict[str, Row] = {"hub": growth.hub}
