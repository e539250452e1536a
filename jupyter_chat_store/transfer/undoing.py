"""Undoes an import, and reports what that did."""

from collections.abc import Collection

from msgspec import Struct

from ..store import ChatStore


class Kept(Struct):
    """A conversation that was left as it is, because it has gone on since the import."""

    id: str
    """The conversation's id."""
    title: str | None
    """The conversation's title."""


class UndoReport(Struct):
    """What undoing an import did."""

    removed: int = 0
    """How many conversations that the import had created were erased."""
    reverted: int = 0
    """How many conversations that were there before the import lost what it had added."""
    kept: list[Kept] = []
    """The conversations that were left as they are."""


async def undo_import(store: ChatStore, import_id: str, in_use: Collection[str] = ()) -> UndoReport:
    """Remove what an import added, except from conversations that have gone on since.

    Args:
        store: The store that was imported into.
        import_id: The `id` in the import's report.
        in_use: The ids of conversations that are open in a chat, which are kept too.

    Raises:
        NotFoundError: There is no such import, or it has been undone.
    """
    # A conversation comes up more than once if several of the import's files added to it.
    latest = {one.conversation.id: one async for one in store.archive.undo(import_id, in_use)}
    actions = [one.action for one in latest.values()]
    kept = [
        Kept(id_, one.conversation.title) for id_, one in latest.items() if one.action == "kept"
    ]
    return UndoReport(actions.count("removed"), actions.count("reverted"), kept[::-1])
