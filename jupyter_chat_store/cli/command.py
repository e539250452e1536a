"""The parts that all commands share: their arguments, Jupyter's config, and the open store."""

import argparse
import asyncio
import logging
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_core.paths import jupyter_config_path
from traitlets.config import Application

from ..capture import ChatCapture
from ..capture.exclusion import is_origin_excluded
from ..credentials.redaction import mask_passwords
from ..errors import ChatStoreError, InvalidInputError
from ..spool.entries import Origin
from ..store.admin_store import AdminStore
from ..transfer.intake import Intake
from .output import plain, print_json

# A later file overrides an earlier one, as it does in a server.
_CONFIG_FILES = (
    "jupyter",
    "jupyter_chat_store",
    "jupyter_notebook",
    "jupyter_lab",
    "jupyter_server",
)

Argument = tuple[tuple[str, ...], dict[str, Any]]


class Command(NamedTuple):
    name: str
    run: Callable[["Run"], Any]
    """The function's docstring is the command's help, and its result is the exit status."""
    arguments: list[Argument]


def argument(*names: str, **options: Any) -> Argument:
    return names, options


def flag(name: str, help: str) -> Argument:
    return argument(name, action="store_true", help=help)


YES = argument("-y", "--yes", action="store_true", help="don't ask first")
PERIOD = [
    argument("--since", metavar="WHEN", help="a date or an RFC 3339 time"),
    argument("--until", metavar="WHEN", help="the first moment to leave out"),
]


class Run:
    """One run of a command: its arguments, its config and its store."""

    def __init__(self, args: argparse.Namespace, traits: list[str]) -> None:
        self.args = args
        self.notes: list[str] = []
        """Sentences to print on standard error, after the command's output."""
        self.failures: list[str] = []
        """What the command had to leave out. With any of these, it fails when it has finished."""
        # The store's log is discarded, since each error is printed for the user anyway.
        self._log = logging.Logger("chat-store")
        self._log.addHandler(logging.NullHandler())
        app = Application(raise_config_file_errors=True)
        if args.config and not Path(args.config).is_file():
            raise InvalidInputError(f"There is no config file {args.config}.")
        try:
            app.parse_command_line(traits)
            for name in [args.config] if args.config else [f"{n}_config" for n in _CONFIG_FILES]:
                app.load_config_file(name, path=None if args.config else jupyter_config_path())
        except Exception as error:
            raise InvalidInputError(f"Jupyter's config can't be read: {error!r}") from None
        if args.config and Path(args.config).resolve() not in (
            Path(f).resolve() for f in app.loaded_config_files
        ):
            raise InvalidInputError(
                f"{args.config} was not read: a config file ends in .py or .json."
            )
        self.config, self.config_files = app.config, app.loaded_config_files

    @property
    def names_owners(self) -> bool:
        """Whether a command that reads was given `--owner` or `--all-owners`."""
        args = vars(self.args)
        return "owners" in args and bool(args["owners"] or args.get("all_owners"))

    @property
    def is_for_others(self) -> bool:
        """Whether the command covers other owners, by a flag or by a report's grouping."""
        args = vars(self.args)
        is_by_owner = "owner" in (args.get("by"), args.get("then_by"))
        return bool(args.get("owners") or args.get("all_owners") or is_by_owner)

    def given(self, *names: str) -> dict[str, Any]:
        """The values of those of these arguments that the user gave."""
        return {name: value for name in names if (value := getattr(self.args, name)) is not None}

    @cached_property
    def store(self) -> AdminStore:
        return self.open_store()

    def open_store(self, root: str | None = None, **traits: Any) -> AdminStore:
        root = root or self.config.ServerApp.get("root_dir", ".")
        return AdminStore(root, housekeeping=False, config=self.config, log=self._log, **traits)

    def take_in_spool(self) -> None:
        """Store the calls that notebooks and scripts have left. A failure is only a warning."""
        try:
            asyncio.run(self._take_in_spool())
        except (ChatStoreError, OSError) as error:
            cause = plain(mask_passwords(str(error)))
            print(f"Warning: Recorded calls are left in the spool. {cause}", file=sys.stderr)

    async def _take_in_spool(self) -> None:
        store = self.open_store()
        capture = ChatCapture(store, config=self.config, log=self._log)
        # Globs match below a server's root. If the config names none, the working folder won't do
        # alone, since it may itself be inside an excluded folder.
        roots = [store.root] + [str(Path.home())] * ("root_dir" not in self.config.ServerApp)

        async def place(origin: Origin) -> Origin | None:
            excluded = any(is_origin_excluded(origin, root, capture.exclude) for root in roots)
            return None if excluded else origin

        intake = Intake(store, place, self._log)
        try:
            if capture.enabled:
                await intake.take_in()
        finally:
            await intake.close()
            await store.close()

    def report(self, value: object, sentence: str) -> None:
        if self.args.json:
            print_json(value)
        else:
            print(plain(sentence))

    def confirm(self, question: str) -> None:
        if not self.args.yes:
            print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ChatStoreError("Nothing was deleted. To delete without asking, pass --yes.")
