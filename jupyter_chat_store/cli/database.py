"""`jupyter chat-store db`: the schema, the users of a shared database, and moving between two."""

from dataclasses import asdict

from ..credentials.redaction import mask_passwords
from ..errors import ChatStoreError
from ..store.admin import copying, maintenance, users
from ..store.settings import StoreSettings, default_attachments_url, default_db_url
from .command import YES, Command, Run, argument, flag
from .output import plain, progress_bar


def upgrade(run: Run) -> None:
    """Bring the database to this release's schema. SQLite is backed up first."""
    revision = maintenance.upgrade(run.store)
    run.report({"revision": revision}, f"The schema is up to date, at {revision}.")


def claim_attachments(run: Run) -> None:
    """Make this database the one that erases files in the attachments' folder or bucket."""
    place = mask_passwords(run.store.attachments_url)
    run.confirm(f"Let this database delete the files in {plain(place)} that it doesn't use?")
    maintenance.claim_attachments(run.store, all_owners=run.args.all_owners)
    run.report({"claimed": place}, f"This database now owns its attachments in {place}.")


def add_user(run: Run) -> None:
    """Make a PostgreSQL login that sees only this user's history, and print its URL."""
    user = users.add(run.store, run.args.name, reset=run.args.reset)
    run.report(user._asdict(), user.url)


def remove_user(run: Run) -> None:
    """Take a user's PostgreSQL login away. Their history stays, without --erase."""
    name, erase = run.args.name, run.args.erase
    if erase:
        run.confirm(f"Delete all of {plain(name)}'s history for good?")
    files = users.remove(run.store, name, erase=erase)
    place = mask_passwords(run.store.attachments_url)
    erased = f"their history, and {files:,} files in {place}. Any kept elsewhere are left"
    rest = erased if erase else "but kept their history"
    report = {"removed": name, "erased": erase, "files": files}
    run.report(report, f"Removed {name}'s login, {rest}.")


def copy_from(run: Run) -> None:
    """Copy your history from another store, by default your SQLite one, into the one in use."""
    args = run.args
    origin = StoreSettings(
        db_url=args.url or default_db_url(),
        attachments_url=args.attachments or default_attachments_url(),
        attachments_options=run.store.attachments_options,
        owner=args.owner,
        log=run.store.log,
    )
    with progress_bar("Copying") as progress:
        moved = copying.copy(origin, run.store, progress, force=args.force)
    run.report(asdict(moved), f"{moved.copied:,} copied, {moved.unchanged:,} there already.")
    if moved.conflicts:
        raise ChatStoreError(
            f"These differ between the two stores, and were left: {' '.join(moved.conflicts)}. "
            "Merge each with `export` and `import`."
        )


_NAME = argument("name", help="the user's name, which becomes their `owner`")

COMMANDS = [
    Command("db upgrade", upgrade, []),
    Command(
        "db claim-attachments",
        claim_attachments,
        [flag("--all-owners", "for everyone that this database login can see"), YES],
    ),
    Command("db add-user", add_user, [_NAME, flag("--reset", "give a login a new password")]),
    Command("db remove-user", remove_user, [_NAME, flag("--erase", "erase their history"), YES]),
    Command(
        "db copy-from",
        copy_from,
        [
            argument("url", nargs="?", help="the source's db_url"),
            argument("--attachments", metavar="URL", help="the source's attachments_url"),
            argument("--owner", help="the source's owner"),
            flag("--force", "go on even if the source has lost attachments"),
        ],
    ),
]
