"""The commands that write conversations to files. `import` is in `importing.py`."""

import asyncio
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tornado.web import HTTPError

from ..captions import counted
from ..errors import ChatStoreError, InvalidInputError
from ..resume.restore import restore as restore_file
from ..transfer import FORMATS, export_all, export_one
from . import importing
from .command import Command, Run, argument
from .output import harmless, progress_bar


async def export(run: Run) -> None:
    """Write one conversation as a file, or the whole store as a zip."""
    args = run.args
    by_suffix = {kind.suffix: name for name, kind in FORMATS.items()}
    if args.id is None:
        if args.output is None or args.format not in (None, "json"):
            raise InvalidInputError(
                "Name a conversation, or give --output FILE.zip for the whole store."
            )
        with _new_file(args.output) as out, progress_bar("Exporting") as progress:
            count, lost = await export_all(run.store, out, progress)
        if lost:
            raise ChatStoreError(
                f"{args.output} has all but {len(lost):,} attachments. Run `doctor` to learn why."
            )
    else:
        suffix = args.output.suffix.lower() if args.output else ""
        kind = args.format or by_suffix.get(suffix, "json")
        with _new_file(args.output) if args.output else _standard_output() as out:
            await export_one(run.store, args.id, kind, out)
        count = 1
    if damaged := run.store.archive.damage_seen():
        raise ChatStoreError(
            f"The export has all but {counted(len(damaged), 'damaged record')}. "
            "Run `doctor` to learn which."
        )
    if args.output:
        sentence = f"Wrote {args.output}, with {counted(count, 'conversation')}."
        run.report({"path": str(args.output), "conversations": count}, sentence)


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
