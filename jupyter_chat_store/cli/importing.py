"""The `import` command, which also finds chat files, lists imports and undoes them."""

import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ..captions import counted
from ..capture import ChatCapture
from ..errors import ChatStoreError, InvalidInputError, UnavailableError
from ..jsonsafe import safe_text
from ..transfer import ImportReport, ServerRoot, import_discovered, undo_import
from ..transfer.importing import Import
from ..transfer.reading import Skipped
from ..transfer.refusals import KNOWN_FORMATS
from ..transfer.report import MOST_LISTED, Warned, nothing_to_import
from .command import Command, Run, argument, flag
from .output import plain, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from ..api import ChatStoreLimits

_LISTED = 1000


async def import_(run: Run) -> int:
    """Import files, archives or folders of chats, or undo an import."""
    from ..api import ChatStoreLimits

    args = run.args
    if sum(map(bool, (args.paths, args.discover, args.undo is not None, args.list))) != 1:
        raise InvalidInputError("Give either paths, or --discover, or --undo ID, or --list.")
    if args.list:
        return await _list(run)
    if args.undo is not None:
        return await _undo(run)
    if args.root:
        if not await asyncio.to_thread(os.path.isdir, args.root):
            raise InvalidInputError(f"There is no folder {args.root}.")
        run.store = run.open_store(args.root)
    limits = ChatStoreLimits(config=run.config)
    # Unless a root is named, it is the working folder, which may be inside an excluded folder.
    is_named = args.root or "root_dir" in run.config.ServerApp
    home = None if is_named else await asyncio.to_thread(os.path.realpath, Path.home())
    root = ServerRoot(run.store.root, ChatCapture(run.store, config=run.config).exclude, home)
    if args.discover:
        seconds = limits.max_discovery_seconds
        _print(run, await import_discovered(run.store, root, seconds, dry_run=args.dry_run))
        return 0
    return await _import_paths(run, root, limits)


async def _import_paths(run: Run, root: ServerRoot, limits: "ChatStoreLimits") -> int:
    args, limit = run.args, limits.describe("max_import_bytes")
    name = ", ".join(map(os.path.abspath, args.paths))
    one = Import(run.store, name=name, with_branches=args.branches, dry_run=args.dry_run, root=root)
    report, folders = one.report, list(filter(os.path.isdir, args.paths))
    for path in args.paths:
        skipped_before, read_before = report.skipped_count, one.read
        warned_before = len(report.warnings)
        try:
            with progress_bar("Importing") as progress:
                await one.add(path, path.name, limits.max_import_bytes, limit, progress)
            if (report.skipped_count, one.read) == (skipped_before, read_before):
                raise nothing_to_import(ImportReport())
        except (ChatStoreError, OSError) as error:
            if len(args.paths) == 1 or isinstance(error, UnavailableError):
                raise
            report.skip(str(path), str(error))
            continue
        # Among several paths, a name must show which of them it is about.
        skipped = report.skipped[skipped_before:MOST_LISTED]
        if path in folders and len(folders) > 1:
            listed: list[Skipped | Warned] = [*skipped, *report.warnings[warned_before:MOST_LISTED]]
            for entry in listed:
                entry.name = safe_text(f"{path}/") + entry.name
        elif path not in folders and len(args.paths) > 1 and one.read == read_before:
            for first in skipped[:1]:
                first.name = safe_text(str(path))
    if one.read or report.skipped_count > 1 or folders:
        _print(run, report)
    if not one.read:
        raise nothing_to_import(report)
    return int(not (report.imported or report.updated or report.unchanged) and bool(report.skipped))


def _print(run: Run, report: ImportReport) -> None:
    if run.args.json:
        print_json(report)
        return
    counts = report.imported, report.updated, report.unchanged, report.skipped_count
    summary = "{:,} imported, {:,} updated, {:,} unchanged, {:,} skipped".format(*counts)
    if report.warning_count:
        summary += f", {counted(report.warning_count, 'warning')}"
    print(f"{summary}.")
    for skipped in report.skipped:
        reason = skipped.reason.removesuffix(KNOWN_FORMATS).rstrip()
        print(f"Skipped {plain(skipped.name)}: {plain(reason)}")
    if any(skipped.reason.endswith(KNOWN_FORMATS) for skipped in report.skipped):
        print(KNOWN_FORMATS)
    for warned in report.warnings:
        times = f" ({warned.count:,} times)" if warned.count > 1 else ""
        print(f"Warning for {plain(warned.name)}: {plain(warned.reason)}{times}")
    if report.branches and not run.args.branches:
        print(f"Hidden branches left out: {report.branches:,}. --branches imports them as forks.")
    if report.timed_out:
        print(
            "The search ran out of time, so there may be more chats. To search for longer, pass "
            "--ChatStoreLimits.max_discovery_seconds=SECONDS."
        )
    if report.dry_run:
        print("This was a dry run. Nothing was written.")
    elif report.imported or report.updated:
        print(f"To undo this: jupyter chat-store import --undo {report.id}")


async def _list(run: Run) -> int:
    imports = await run.store.archive.imports(_LISTED)
    if run.args.json:
        print_json(imports)
    else:
        rows = ((i.id, i.created_at, i.imported, i.updated, i.name) for i in imports)
        print_table(("ID", "Time", "Imported", "Updated", "From"), rows, "There are no imports.")
    return 0


async def _undo(run: Run) -> int:
    if run.args.dry_run:
        raise InvalidInputError("--undo has no dry run. --list shows what each import added.")
    report = await undo_import(run.store, run.args.undo)
    if run.args.json:
        print_json(report)
    else:
        print(
            f"{report.removed:,} removed, {report.reverted:,} reverted, {len(report.kept):,} kept."
        )
        for kept in report.kept:
            print(f"Kept {kept.id} ({plain(kept.title)}): it has gone on since the import.")
    return 0


COMMAND = Command(
    "import",
    import_,
    [
        argument("paths", nargs="*", type=Path, metavar="PATH"),
        flag("--branches", "import hidden branches too, as forks"),
        flag("--dry-run", "say what would happen, and write nothing"),
        flag("--discover", "import the .chat files under Jupyter's root that the store lacks"),
        argument("--root", help="Jupyter's root; by default the one in its config, or here"),
        flag("--list", "list earlier imports, with their ids"),
        argument("--undo", metavar="ID", help="remove what an import added"),
    ],
)
