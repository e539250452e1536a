"""The commands that delete, and that look after the store."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..captions import counted
from ..errors import ChatStoreError, InvalidInputError, NotFoundError, UnavailableError
from ..records import Conversation
from ..store import ChatStore, Retention
from ..store.admin import maintenance
from .command import YES, Command, Run, argument, flag
from .doctor import doctor
from .output import print_json, print_table, progress_bar


async def delete(run: Run) -> None:
    """Erase conversations. Their .chat files are left."""

    async def delete_one(store: ChatStore, conversation_id: str) -> bool:
        with suppress(NotFoundError):
            await store.delete_conversation(conversation_id)
        return True

    get = run.store.archive.get_even_if_damaged
    doomed = [await get(id_) for id_ in dict.fromkeys(run.args.ids)]
    await _erase(run, {None: doomed}, delete_one)


async def prune(run: Run) -> None:
    """Erase the conversations that have expired."""
    store, days = run.store, run.args.older_than
    if days is not None and not 0 < days <= 36_500:
        raise InvalidInputError(
            "--older-than must be a number of days, above 0 and at most 36,500."
        )
    retention = Retention(days or store.retention_days, store.max_retention_days)
    doomed = await store.archive.expired(retention, all_owners=run.args.all_owners)
    await _erase(
        run,
        doomed,
        None if run.args.dry_run else lambda s, id_: s.archive.delete_expired(retention, id_),
    )


async def _erase(
    run: Run,
    doomed: Mapping[str | None, Sequence[Conversation]],
    delete_one: Callable[[ChatStore, str], Awaitable[bool]] | None,
) -> None:
    """List conversations and, once the user confirms, delete each with `delete_one`.

    `doomed` has them by owner, where None is the store's own owner. Without `delete_one` this is a
    dry run.
    """
    listed = [(owner, c) for owner in doomed for c in doomed[owner]]
    if not run.args.json:
        first = 0 if any(doomed.keys()) else 1
        rows = ((owner, c.id, c.last_message_at, c.title)[first:] for owner, c in listed)
        print_table(("Owner", "ID", "Last message", "Title")[first:], rows, "Nothing has expired.")
    done, failures = [] if delete_one else listed, []
    if listed and delete_one:
        run.confirm(f"Delete {counted(len(listed), 'conversation')} for good?")
        with progress_bar("Deleting") as progress:
            for owner, conversations in doomed.items():
                store = run.store if owner is None else run.open_store(owner=owner)
                try:
                    for conversation in conversations:
                        if await delete_one(store, conversation.id):
                            done.append((owner, conversation))
                        progress(len(done), len(listed))
                except UnavailableError as error:
                    # Go on to the next owner: one who holds a lock must not stop the others'
                    # pruning.
                    failures.append(str(error) if owner is None else f"For {owner}: {error}")
                finally:
                    await store.close()
    if run.args.json:
        ids = [c.id if owner is None else {"owner": owner, "id": c.id} for owner, c in done]
        print_json({"deleted" if delete_one else "would_delete": ids})
    elif listed:
        print(
            f"{'Deleted' if delete_one else 'Would delete'} {counted(len(done), 'conversation')}."
        )
    if failures:
        raise ChatStoreError(" ".join(failures))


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
