"""The `jupyter chat-store` command. It opens the store itself, so it needs no running server."""

import argparse
import asyncio
import inspect
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from traitlets import TraitError

from .._version import __version__
from ..credentials.redaction import mask_passwords
from ..errors import ChatStoreError
from . import admin, database, files, reading, replies, usage
from .command import Run
from .output import plain

COMMANDS = [
    *reading.COMMANDS,
    replies.COMMAND,
    usage.COMMAND,
    *files.COMMANDS,
    *admin.COMMANDS,
    *database.COMMANDS,
]
_GROUPS = {"db": "Upgrade the schema, manage a shared database's users, or move to another."}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(mask_passwords(message))


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="jupyter chat-store",
        description="Read and look after the store of AI conversations.",
        epilog="Each command also takes Jupyter's traits, such as --ChatStore.db_url=URL.",
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    groups = {"": commands}
    for command in COMMANDS:
        group, _, name = command.name.rpartition(" ")
        if group not in groups:
            under = commands.add_parser(group, help=_GROUPS[group], description=_GROUPS[group])
            groups[group] = under.add_subparsers(required=True, metavar="COMMAND")
        summary = command.run.__doc__
        one = groups[group].add_parser(name, help=summary, description=summary)
        for names, options in command.arguments:
            one.add_argument(*names, **options)
        one.add_argument("--json", action="store_true", help="print JSON, for scripts")
        one.add_argument("--config", metavar="FILE", help="read this config file, not Jupyter's")
        one.set_defaults(command=command)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may not have every character.
    top = parser()
    words = sys.argv[1:] if argv is None else argv
    traits = [word for word in words if re.match(r"--[A-Z].*=", word)]
    args = top.parse_args([word for word in words if word not in traits])
    try:
        run = Run(args, traits)
        # `doctor` changes nothing, and the `db` commands work on a database as a whole. An
        # admin who works on others' histories must not become an owner by doing so.
        if args.command.name.split()[0] not in ("doctor", "db") and not run.is_for_others:
            run.take_in_spool()
        if inspect.iscoroutinefunction(args.command.run):
            status = asyncio.run(_with_store(run))
        else:
            status = int(args.command.run(run) or 0)
        sys.stdout.flush()  # Otherwise the last write could fail as Python exits, out of our reach.
        return status
    except BrokenPipeError:  # Our output was piped into a program that has quit, such as `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (ChatStoreError, TraitError, OSError) as error:
        print(f"{top.prog}: {plain(mask_passwords(str(error)))}", file=sys.stderr)
        return 1


async def _with_store(run: Run) -> int:
    try:
        status = int(await run.args.command.run(run) or 0)
        for sentence in run.store.archive.damage_seen():
            print(f"Warning: {plain(sentence)}", file=sys.stderr)
        for sentence in run.notes:
            print(plain(sentence), file=sys.stderr)
        if run.failures:
            raise ChatStoreError(" ".join(run.failures))
        return status
    finally:
        await run.store.close()
