"""Lists conversations by joining their stored JSON, and lists the tags in use."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import bindparam, exists, func, select, tuple_

from ...queries import ConversationQuery, TagCount
from ...records import Id, Time
from ..engine import cursors
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import conversations, instant, tags
from ..engine.sql_runner import mine
from ..engine.transaction import Transaction
from .conversations import CODEC, location


def as_json(
    tx: Transaction, query: ConversationQuery, root: str, checks_all: bool = False
) -> bytes:
    """The JSON of the `ConversationPage` that `query` asks for.

    A row with a current stamp (see `stored_json`) is normally copied without being decoded. With
    `checks_all`, every row is decoded.
    """
    given: dict[str, Any] = {
        "archived": query.archived,
        "source": query.source,
        "host_id": query.host_id,
        "pinned": query.pinned,
        "location": None if query.path is None else location(root, query.path),
        "tag": query.tag,
    }
    if query.cursor:
        given["active_at"], given["id"] = cursors.decode(query.cursor, tuple[Time, Id])
    given = {name: value for name, value in given.items() if value is not None}
    rows = list(_rows(tx, query.limit + 1, given, checks_all))
    shown, cursor = rows[: query.limit], None
    if len(rows) > query.limit:
        _, active_at, last_id = shown[-1]
        cursor = cursors.encode((instant(active_at), last_id))
    records = [msgspec.Raw(row[0]) for row in shown]
    return msgspec.json.encode({"conversations": records, "next_cursor": cursor})


def _rows(
    tx: Transaction, count: int, given: dict[str, Any], checks_all: bool
) -> Iterator[tuple[bytes, int, str]]:
    """The JSON, `active_at` and id of up to `count` conversations. Damaged ones are skipped."""
    offset = 0
    while count:
        found = tx.execute_prepared(_page(*given), limit=count, offset=offset, **given).fetchall()
        offset, count = offset + count, 0
        for stored, active_at, id_ in found:
            is_suspect = checks_all or id_ in tx.context.damage.conversations
            if not is_suspect and CODEC.is_current(stored):
                yield stored, active_at, id_
            elif record := CODEC.decode(stored, id=id_):
                yield CODEC.as_json(record, over=stored), active_at, id_
            else:
                tx.context.damage.report(id_)
                count += 1


@cache
def _page(*given: str) -> Prepared:
    """The query for a page, with a condition for each of the `given` parameter names."""
    c = conversations.c
    rules = [c[name] == bindparam(name) for name in given if name not in ("tag", "active_at", "id")]
    if "tag" in given:
        tagged = (mine(tags), tags.c.conversation_id == c.id, tags.c.tag == bindparam("tag"))
        rules.append(exists().where(*tagged))
    if "id" in given:
        place = bindparam("active_at", type_=c.active_at.type), bindparam("id", type_=c.id.type)
        rules.append(tuple_(c.active_at, c.id) < tuple_(*place))
    statement = select(Utf8(c.record), c.active_at, c.id).where(mine(conversations), *rules)
    newest = statement.order_by(c.active_at.desc(), c.id.desc())
    return Prepared(newest.limit(bindparam("limit")).offset(bindparam("offset")))


def tag_counts(tx: Transaction) -> list[TagCount]:
    found: Any = tx.execute(select(tags.c.tag, func.count()).where(mine(tags)).group_by(tags.c.tag))
    return [TagCount(tag, count) for tag, count in sorted(found)]
