"""The commands that write conversations to files. `import` is in `importing.py`."""

import asyncio
import io
import os
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

from tornado.web import HTTPError

from ..captions import counted
from ..errors import ChatStoreError, InvalidInputError
from ..records import Attachment
from ..resume.restore import restore as restore_file
from ..transfer import FORMATS, export_all, export_one
from . import histories, importing
from .command import Command, Run, argument
from .histories import Histories, Owned
from .output import harmless, progress_bar

_Exported = tuple[int, list[Attachment]]
"""What `export_all` returns: the number of conversations, and the attachments that it lacks."""


async def export(run: Run) -> None:
    """Write one conversation as a file, or a whole history as a zip."""
    args = run.args
    count = await (_export_histories(run) if args.id is None else _export_conversation(run))
    if damaged := run.store.archive.damage_seen():
        run.failures.append(
            f"The export has all but {counted(len(damaged), 'damaged record')}. "
            "Run `doctor` to learn which."
        )
    if run.failures:
        raise ChatStoreError(" ".join(run.failures))
    if args.output:
        sentence = f"Wrote {args.output}, with {counted(count, 'conversation')}."
        run.report({"path": str(args.output), "conversations": count}, sentence)


async def _export_conversation(run: Run) -> int:
    args = run.args
    by_suffix = {kind.suffix: name for name, kind in FORMATS.items()}
    suffix = args.output.suffix.lower() if args.output else ""
    kind = args.format or by_suffix.get(suffix, "json")
    async with histories.one(run):
        with _new_file(args.output) if args.output else _standard_output() as out:
            await export_one(run.store, args.id, kind, out)
    return 1


async def _export_histories(run: Run) -> int:
    """Write the zip, and return how many conversations it has."""
    args = run.args
    if args.output is None or args.format not in (None, "json"):
        raise InvalidInputError(
            "Name a conversation, or give --output FILE.zip for the whole store."
        )
    chosen = await histories.chosen(run)
    with _new_file(args.output) as out, progress_bar("Exporting") as progress:
        if args.all_owners or len(chosen.names or ()) > 1:
            exports = await _write_zip_of_zips(run, chosen, out, progress)
        else:
            exports = await chosen.gather(lambda: export_all(run.store, out, progress))
    if lost := sum(len(missing) for _, (_, missing) in exports):
        advice = (
            "Run `doctor` to learn why."
            if chosen.names is None
            else "If they are in a user's home folder, give their place in "
            "--ChatStore.attachments_url."
        )
        run.failures.append(f"{args.output} has all but {lost:,} attachments. {advice}")
    return sum(count for _, (count, _) in exports)


async def _write_zip_of_zips(
    run: Run, chosen: Histories, out: IO[bytes], progress: Callable[[int, int], None]
) -> list[Owned[_Exported]]:
    """Write a zip that holds each owner's own zip. A name is escaped, so it can't be a path."""

    async def export_owner(owner: str | None) -> _Exported:
        name = zipfile.ZipInfo(f"{quote(owner or '', safe='@')}.zip", time.localtime()[:6])
        # Add only a finished zip. One that broke off would still open, and look complete.
        with tempfile.TemporaryFile(dir=run.args.output.parent) as own:
            exported = await export_all(run.store, own, lambda done, total: None)
            own.seek(0)
            with archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(own, member)
        return exported

    exports = []
    with zipfile.ZipFile(out, "w") as archive:
        async for exported in chosen.each(export_owner):
            exports.append(exported)
            progress(len(exports), len(chosen.names or ()))
    return exports


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Create a private file, never over an existing one. It is removed if writing it fails."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            yield file
        except BaseException:
            file.close()
            path.unlink()
            raise


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout.isatty():
        yield (held := io.BytesIO())
        print(harmless(held.getvalue().decode()), end="")
    else:
        yield sys.stdout.buffer


async def restore(run: Run) -> None:
    """Give a conversation a .chat file, unless it still has one."""
    from jupyter_server.services.contents.filemanager import AsyncFileContentsManager

    last_root = (await run.store.get_conversation(run.args.id)).root
    was_there = await asyncio.to_thread(os.path.isdir, last_root or "")
    store = run.open_store(run.args.root or (last_root if was_there else None))
    contents = AsyncFileContentsManager(root_dir=store.root)
    try:
        path = Path(store.root, await restore_file(store, contents, run.args.id, {}))
    except HTTPError as error:
        raise ChatStoreError(str(error.log_message)) from None
    finally:
        await store.close()
    run.report({"path": str(path)}, str(path))


COMMANDS = [
    importing.COMMAND,
    Command(
        "export",
        export,
        [
            argument("id", nargs="?", help="without it, the whole store with its attachments"),
            argument(
                "--format", choices=FORMATS, help="by default, by the output's suffix, or json"
            ),
            argument("-o", "--output", type=Path, metavar="FILE", help="a new file to write"),
            *histories.OWNERS,
        ],
    ),
    Command(
        "restore",
        restore,
        [
            argument("id"),
            argument("--root", help="Jupyter's root; by default where it was, or here"),
        ],
    ),
]
