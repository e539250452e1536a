"""Lists conversations by joining their stored JSON, and lists the tags in use."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, exists, func, select, tuple_

from ...queries import ConversationQuery, TagCount
from ...records import Id, Time
from ..engine import cursors
from ..engine.backends.large_texts import Utf8UnlessLarge
from ..engine.prepared import Prepared, Utf8
from ..engine.schema import conversations, instant, tags
from ..engine.sql_runner import mine
from ..engine.stored_json.page_buffer import PageBuffer
from ..engine.transaction import Transaction
from .conversations import CODEC, location

_RECORD = Prepared(
    select(Utf8(conversations.c.record)).where(
        mine(conversations), conversations.c.id == bindparam("id")
    )
)


def as_json(
    tx: Transaction, query: ConversationQuery, root: str, checks_all: bool = False
) -> bytes:
    """The JSON that `write` writes, all in memory."""
    page = PageBuffer(is_bounded=False)
    write(tx, page, query, root, checks_all)
    return page.as_bytes()


def write(
    tx: Transaction, page: PageBuffer, query: ConversationQuery, root: str, checks_all: bool = False
) -> None:
    """Write the JSON of the `ConversationPage` that `query` asks for.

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
    count = query.limit + 1
    found = _rows(tx, count, given, page.share_of_memory(count), checks_all)
    last = (0, "")

    def shown() -> Iterator[bytes]:
        nonlocal last
        for record, active_at, id_ in islice(found, query.limit):
            last = active_at, id_
            yield record

    with closing(found):  # Otherwise a failed write would leave the query open.
        page.write_records("conversations", shown())
        page.end(next_cursor=cursors.encode((instant(last[0]), last[1])) if list(found) else None)


def _rows(
    tx: Transaction, count: int, given: dict[str, Any], largest: int, checks_all: bool
) -> Generator[tuple[bytes, int, str], None, None]:
    """The JSON, `active_at` and id of up to `count` conversations. Damaged ones are skipped."""
    offset = 0
    while count:
        found = tx.execute_prepared(
            _page(*given), limit=count, offset=offset, largest=largest, **given
        )
        offset, count = offset + count, 0
        for stored, active_at, id_ in found:
            if stored is None:
                [(stored,)] = tx.execute_prepared(_RECORD, id=id_).fetchall()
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
    statement = select(Utf8UnlessLarge(c.record), c.active_at, c.id)
    newest = statement.where(mine(conversations), *rules).order_by(c.active_at.desc(), c.id.desc())
    return Prepared(newest.limit(bindparam("limit")).offset(bindparam("offset")))


def tag_counts(tx: Transaction) -> list[TagCount]:
    found: Any = tx.execute(select(tags.c.tag, func.count()).where(mine(tags)).group_by(tags.c.tag))
    return [TagCount(tag, count) for tag, count in sorted(found)]
