"""`jupyter chat-store replies`: replies from all conversations, as a table or as a data set."""

import heapq
import json
import sys
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, get_args

from ..client.tables import REPLY_COLUMNS, reply_row
from ..errors import DamagedError, InvalidInputError, NotFoundError
from ..queries import Reply
from ..records import MAX_COUNT, FinishReason, Status
from ..transfer.fine_tuning import Extent, examples
from . import histories
from .command import PERIOD, Command, Run, argument
from .histories import Histories, Owned
from .output import csv_writer, plain

_PAGE = 200
_TABLE_ROWS = 20
_TABLE_TEXT = 80
_FILTERS = (
    *("rating", "model", "provider", "finish_reason", "status"),
    *("tag", "source", "path", "since", "until"),
)

_Row = dict[str, Any]


async def replies(run: Run) -> None:
    """List replies from all conversations, or write them as a data set."""
    kind, limit = run.args.format or ("json" if run.args.json else "table"), run.args.limit
    if run.args.json and run.args.format:
        raise InvalidInputError("Give --json or a --format, not both.")
    if limit is None:
        limit = _TABLE_ROWS if kind == "table" else MAX_COUNT
    elif limit < 1:
        raise InvalidInputError("--limit must be at least 1.")
    filters = run.given(*_FILTERS)
    if kind == "openai":
        filters.setdefault("status", "complete")
    elif run.args.context:
        raise InvalidInputError("--context is for --format openai.")
    await _FORMATS[kind](_Selection(run, await histories.chosen(run), filters, limit))


class _Selection:
    """The newest `limit` replies that pass the filters, in all the chosen histories together."""

    def __init__(self, run: Run, chosen: Histories, filters: dict[str, Any], limit: int) -> None:
        self.run, self.chosen, self.filters, self.limit = run, chosen, filters, limit

    async def by_owner(
        self, take: Callable[[str | None, AsyncIterator[Reply]], Awaitable[None]]
    ) -> None:
        """Call `take` with each owner and their replies, while the store reads that history."""
        chosen, shares = self.chosen, dict[str | None, int]()
        if self.limit < MAX_COUNT and len(chosen.names or ()) > 1:
            shares = await self._shares()
            chosen = Histories(self.run, [name for name in chosen.names or () if name in shares])
        async for _ in chosen.each(
            lambda owner: take(owner, self._read(self.filters, shares.get(owner, self.limit)))
        ):
            pass

    async def rows(self, write: Callable[[_Row], object]) -> None:
        """Call `write` with each reply's flat row, as it is read."""

        async def take(owner: str | None, found: AsyncIterator[Reply]) -> None:
            async for reply in found:
                write(Owned(owner, reply_row(reply)).as_json())

        await self.by_owner(take)

    async def _shares(self) -> Counter[str | None]:
        """How many of the newest `limit` replies each owner has."""
        newest: list[tuple[datetime, str | None]] = []
        filters = dict(self.filters)

        async def times(_owner: str | None) -> list[datetime]:
            return [reply.message.created_at async for reply in self._read(filters, self.limit)]

        async for owner, found in self.chosen.each(times):
            newest = heapq.nlargest(self.limit, [*newest, *((time, owner) for time in found)])
            if len(newest) == self.limit:  # Older replies needn't be read from now on.
                filters["since"] = newest[-1][0]
        return Counter(owner for _, owner in newest)

    async def _read(self, filters: dict[str, Any], count: int) -> AsyncIterator[Reply]:
        """The newest `count` replies of the history that the store is reading."""
        if self.chosen.names is None or "path" not in filters:
            async for reply in self._read_pages(filters, count):
                yield reply
            return
        # The path is under the owner's root, not the admin's. An owner may have had several roots.
        # If none has this path, still ask once, so that a wrong filter is an error.
        store, found = self.run.store, list[Reply]()
        for root in await store.roots_of(filters["path"]) or {"/"}:
            with store.under_root(root):
                found += [reply async for reply in self._read_pages(filters, count)]
        for reply in heapq.nlargest(count, found, key=lambda reply: reply.message.created_at):
            yield reply

    async def _read_pages(self, filters: dict[str, Any], count: int) -> AsyncIterator[Reply]:
        cursor = None
        while count > 0:
            page = await self.run.store.replies(**filters, limit=min(count, _PAGE), cursor=cursor)
            for reply in page.replies:
                yield reply
            count, cursor = count - len(page.replies), page.next_cursor
            if cursor is None:
                return


async def _print_table(selection: _Selection) -> None:
    found: list[Owned[Reply]] = []

    async def take(owner: str | None, its_replies: AsyncIterator[Reply]) -> None:
        found.extend([Owned(owner, reply) async for reply in its_replies])

    shown = selection.limit
    selection.limit += 1  # To learn whether there are more.
    await selection.by_owner(take)
    found.sort(key=lambda each: each.value.message.created_at, reverse=True)
    rows = [(owner, _cells(reply_row(reply))) for owner, reply in found[:shown]]
    headings = ("ID", "Time", "Model", "USD", "Rating", "Prompt", "Reply")
    selection.chosen.print_table(headings, rows, "There are no replies.")
    if len(found) > shown:
        print("There are more. Raise --limit to see them.")


def _cells(row: _Row) -> list[object]:
    figures = (row[name] for name in ("conversation_id", "created_at", "model", "cost_usd"))
    rating = {1: "up", -1: "down"}.get(row["rating"])
    texts = (plain(row[name]) for name in ("prompt", "reply"))
    return [*figures, rating, *(t[:_TABLE_TEXT] + "…" * (len(t) > _TABLE_TEXT) for t in texts)]


async def _print_json_lines(selection: _Selection) -> None:
    await selection.rows(lambda row: print(json.dumps(row)))


async def _print_json_array(selection: _Selection) -> None:
    before = "["

    def write(row: _Row) -> None:
        nonlocal before
        sys.stdout.write(f"{before}\n{json.dumps(row)}")
        before = ","

    await selection.rows(write)
    print("[]" if before == "[" else "\n]")


async def _print_csv(selection: _Selection) -> None:
    write = csv_writer()
    write(REPLY_COLUMNS if selection.chosen.names is None else ("owner", *REPLY_COLUMNS))
    await selection.rows(lambda row: write(row.values()))


async def _print_examples(selection: _Selection) -> None:
    """First gather only the replies' ids, so that each conversation is then read just once."""
    run, left_out = selection.run, 0

    async def take(_owner: str | None, found: AsyncIterator[Reply]) -> None:
        nonlocal left_out
        wanted = defaultdict[str, set[str]](set)
        async for reply in found:
            left_out += 1
            if reply.prompt is not None:
                wanted[reply.conversation_id].add(reply.message.id)
        for conversation_id, reply_ids in wanted.items():
            # The conversation may have been deleted meanwhile. Damage is reported at the end.
            with suppress(NotFoundError, DamagedError):
                async for example in examples(
                    run.store, conversation_id, reply_ids, run.args.context
                ):
                    print(json.dumps(example))
                    left_out -= 1

    await selection.by_owner(take)
    if left_out:
        run.notes.append(
            f"Replies that were left out, with no prompt or nothing to learn from: {left_out:,}."
        )


_FORMATS = {
    "table": _print_table,
    "json": _print_json_array,
    "jsonl": _print_json_lines,
    "csv": _print_csv,
    "openai": _print_examples,
}

COMMAND = Command(
    "replies",
    replies,
    [
        argument(
            "--format",
            choices=_FORMATS,
            help="openai writes each reply with its context, for fine-tuning (table)",
        ),
        argument(
            "--context",
            choices=get_args(Extent),
            help="for openai: all that came before a reply, or only its own prompt",
        ),
        argument("--csv", action="store_const", dest="format", const="csv", help="print CSV"),
        argument("--limit", type=int, help=f"only the newest ({_TABLE_ROWS} in a table, else all)"),
        argument("--rating", type=int, choices=(1, -1), help="only those rated up or down"),
        argument("--model"),
        argument("--provider"),
        argument("--finish-reason", choices=get_args(FinishReason)),
        argument("--status", choices=get_args(Status)),
        argument("--tag"),
        argument("--source"),
        argument("--path", help="only those of this chat or notebook, under Jupyter's root"),
        *PERIOD,
        *histories.OWNERS,
    ],
)
