"""The commands that delete, and that look after the store."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import ChatStoreError, InvalidInputError, NotFoundError
from ..records import Conversation
from ..store import Retention, maintenance
from .command import YES, Command, Run, argument, flag
from .doctor import doctor
from .output import print_json, print_table, progress_bar


async def delete(run: Run) -> None:
    """Erase conversations. Their .chat files are left."""
    doomed = [await run.store.get_conversation(id_) for id_ in dict.fromkeys(run.args.ids)]
    await _erase(run, {None: doomed}, dry_run=False)


async def prune(run: Run) -> None:
    """Erase the conversations that have expired."""
    store, days = run.store, run.args.older_than
    if days is not None and not 0 < days <= 36_500:
        raise InvalidInputError(
            "--older-than must be a number of days, above 0 and at most 36,500."
        )
    retention = Retention(days or store.retention_days, store.max_retention_days)
    doomed = await store.archive.expired(retention, all_owners=run.args.all_owners)
    await _erase(run, doomed, run.args.dry_run)


async def _erase(
    run: Run, doomed: Mapping[str | None, Sequence[Conversation]], dry_run: bool
) -> None:
    """`doomed` is by owner, where null is the store's own."""
    listed = [(owner, c) for owner in doomed for c in doomed[owner]]
    count = f"{len(listed):,} conversation{'s' * (len(listed) != 1)}"
    first = 0 if any(doomed.keys()) else 1
    if not run.args.json:
        rows = ((owner, c.id, c.last_message_at, c.title)[first:] for owner, c in listed)
        print_table(("Owner", "ID", "Last message", "Title")[first:], rows, "Nothing has expired.")
    if listed and not dry_run:
        run.confirm(f"Delete {count} for good?")
        with progress_bar("Deleting") as progress:
            done = 0
            for owner, conversations in doomed.items():
                store = run.store if owner is None else run.open_store(owner=owner)
                try:
                    for conversation in conversations:
                        with suppress(NotFoundError):
                            await store.delete_conversation(conversation.id)
                        progress(done := done + 1, len(listed))
                finally:
                    await store.close()
    if run.args.json:
        ids = [c.id if owner is None else {"owner": owner, "id": c.id} for owner, c in listed]
        print_json({"would_delete" if dry_run else "deleted": ids})
    elif listed:
        print(f"{'Would delete' if dry_run else 'Deleted'} {count}.")


def backup(run: Run) -> None:
    """Copy the database and the attachments to a new folder. Servers may be running."""
    with progress_bar("Copying") as progress:
        missing = maintenance.back_up(run.store, run.args.folder, progress)
    if missing:
        raise ChatStoreError(
            f"The backup lacks {missing:,} attachments. Run `doctor` to learn why."
        )
    run.report({"path": str(run.args.folder)}, f"Backed up to {run.args.folder}.")


COMMANDS = [
    Command("delete", delete, [argument("ids", nargs="+", metavar="ID"), YES]),
    Command(
        "prune",
        prune,
        [
            argument("--older-than", type=float, metavar="DAYS", help="in place of retention_days"),
            flag("--dry-run", "only list them"),
            flag("--all-owners", "prune for everyone that this database login can see"),
            YES,
        ],
    ),
    Command("backup", backup, [argument("folder", type=Path)]),
    Command("doctor", doctor, []),
]
