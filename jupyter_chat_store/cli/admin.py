"""The commands that delete, and that look after the store."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import ChatStoreError, InvalidInputError, NotFoundError
from ..records import Conversation
from ..store import Retention, maintenance
from .command import Command, Run, argument, flag
from .doctor import doctor
from .output import plain, print_json, print_table, progress_bar

_YES = argument("-y", "--yes", action="store_true", help="don't ask first")


async def delete(run: Run) -> None:
    """Erase conversations. Their .chat files are left."""
    await _erase(run, list(dict.fromkeys(run.args.ids)), dry_run=False)


async def prune(run: Run) -> None:
    """Erase the conversations that have expired."""
    store, days = run.store, run.args.older_than
    if days is not None and not 0 < days <= 36_500:
        raise InvalidInputError(
            "--older-than must be a number of days, above 0 and at most 36,500."
        )
    retention = Retention(days or store.retention_days, store.max_retention_days)
    await _erase(run, await store.archive.expired(retention), run.args.dry_run)


async def _erase(run: Run, ids: Sequence[str], dry_run: bool) -> None:
    doomed: list[Conversation] = [await run.store.get_conversation(id_) for id_ in ids]
    count = f"{len(ids):,} conversation{'s' * (len(ids) != 1)}"
    if not run.args.json:
        rows = ((c.id, c.last_message_at, c.title) for c in doomed)
        print_table(("ID", "Last message", "Title"), rows, "Nothing has expired.")
    if ids and not dry_run:
        run.confirm(f"Delete {count} for good?")
        with progress_bar("Deleting") as progress:
            for number, conversation_id in enumerate(ids, 1):
                with suppress(NotFoundError):
                    await run.store.delete_conversation(conversation_id)
                progress(number, len(ids))
    if run.args.json:
        print_json({"would_delete" if dry_run else "deleted": ids})
    elif ids:
        print(f"{'Would delete' if dry_run else 'Deleted'} {count}.")


def backup(run: Run) -> None:
    """Copy the database and the attachments to a new folder. Servers may be running."""
    with progress_bar("Copying") as progress:
        missing = maintenance.back_up(run.store, run.args.folder, progress)
    if missing:
        raise ChatStoreError(
            f"The backup lacks {missing:,} attachments. Run `doctor` to learn why."
        )
    if run.args.json:
        print_json({"path": str(run.args.folder)})
    else:
        print(f"Backed up to {plain(run.args.folder)}.")


async def db(run: Run) -> None:
    """Bring the database to this release's schema, after a backup."""
    revision = await run.store.archive.revision()
    print_json({"revision": revision}) if run.args.json else print(
        f"The schema is up to date, at {revision}."
    )


COMMANDS = [
    Command("delete", delete, [argument("ids", nargs="+", metavar="ID"), _YES]),
    Command(
        "prune",
        prune,
        [
            argument("--older-than", type=float, metavar="DAYS", help="in place of retention_days"),
            flag("--dry-run", "only list them"),
            _YES,
        ],
    ),
    Command("backup", backup, [argument("folder", type=Path)]),
    Command("doctor", doctor, []),
    Command("db", db, [argument("action", choices=["upgrade"])]),
]
