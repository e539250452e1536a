"""`--owner` and `--all-owners`: an admin's command runs its ordinary query once for each owner."""

import difflib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from ..captions import counted
from ..errors import ChatStoreError, InvalidInputError, NotFoundError
from .command import Run, argument, flag
from .output import print_table, progress_bar

T = TypeVar("T")

OWNER = argument(
    "--owner",
    action="append",
    dest="owners",
    metavar="NAME",
    help="read this owner's history, with the admin's login",
)
OWNERS = [OWNER, flag("--all-owners", "read everyone's history, with the admin's login")]


class Owned(NamedTuple, Generic[T]):
    """Something from an owner's history. The `owner` is None if the command named no owners."""

    owner: str | None
    value: T

    def as_json(self) -> dict[str, Any]:
        """The value's fields, after an `owner` field if the command named owners."""
        fields: dict[str, Any] = msgspec.to_builtins(self.value)
        return fields if self.owner is None else {"owner": self.owner} | fields


class Histories:
    """The histories that a command reads: those of `names`, or the login's own if that is None."""

    def __init__(
        self, run: Run, names: Sequence[str] | None, *, omits_others: bool = False
    ) -> None:
        self.names = names
        self._run = run
        self._omits_others = omits_others

    async def each(self, work: Callable[[str | None], Awaitable[T]]) -> AsyncIterator[Owned[T]]:
        """Await `work(owner)` for each history in turn, while the run's store reads that history.

        Users can write anything into their own rows, and can lock them. So one owner's failure
        doesn't stop the others, and is reported when the command ends.
        """
        run = self._run
        if self.names is None:
            yield Owned(None, await work(None))
            return
        for name in self.names:
            try:
                with run.store.visiting(name):
                    result = await work(name)
            except Exception as error:
                is_general = isinstance(error, InvalidInputError | OSError)
                is_only_owner = len(self.names) == 1
                if is_general or (is_only_owner and isinstance(error, ChatStoreError)):
                    raise
                await run.store.owners()  # This raises if the database is down for everyone.
                cause = error if isinstance(error, ChatStoreError) else f"{type(error).__name__}."
                failure = f"The history of {name!r} could not be read: {cause}"
                if is_only_owner:
                    raise ChatStoreError(failure) from None
                run.failures.append(failure)
            else:
                yield Owned(name, result)

    async def gather(self, query: Callable[[], Awaitable[T]]) -> list[Owned[T]]:
        """The answer to `query` from each history."""
        answers = []
        with progress_bar("Reading", hidden=len(self.names or ()) < 2) as progress:
            async for answer in self.each(lambda _owner: query()):
                answers.append(answer)
                progress(len(answers), len(self.names or ()))
        return answers

    def if_empty(self, sentence: str) -> str:
        """`sentence`, which says that nothing was found, or "" if it would mislead an admin."""
        return "" if self._omits_others else sentence

    def print_table(
        self,
        headings: Sequence[str],
        rows: Sequence[tuple[str | None, Sequence[object]]],
        if_empty: str,
    ) -> None:
        """Print a table, with a column for the owner if the command named owners."""
        first = 1 if self.names is None else 0
        cells = ((owner, *row)[first:] for owner, row in rows)
        print_table(("Owner", *headings)[first:], cells, self.if_empty(if_empty))


async def chosen(run: Run) -> Histories:
    """The histories that the command's flags ask for.

    Raises:
        ChatStoreError: The login is not the admin's, or there is no such owner.
    """
    known, wanted = await run.store.owners(), run.args.owners
    if not run.names_owners:
        others = [name for name in known.names if name != known.own]
        if omits_others := bool(others) and not run.store.owner:
            run.notes.append(
                f"Only the history of {known.own!r} was read, and the database has "
                f"{counted(len(others), 'other owner')}. Pass --owner NAME or --all-owners."
            )
        return Histories(run, None, omits_others=omits_others)
    if not known.is_admin:
        raise ChatStoreError(
            "--owner and --all-owners need the admin's database login. "
            f"This login reads only the history of {known.own!r}."
        )
    if wanted and getattr(run.args, "all_owners", False):
        raise InvalidInputError("Give --owner or --all-owners, not both.")
    for name in wanted or ():
        if name not in known.names:
            similar = difflib.get_close_matches(name, known.names, 1)
            guess = f" Did you mean {similar[0]!r}?" if similar else ""
            raise NotFoundError(f"There is no owner named {name!r}.{guess}")
    return Histories(run, sorted(set(wanted)) if wanted else known.names)


@asynccontextmanager
async def one(run: Run) -> AsyncIterator[None]:
    """For a command that takes a conversation's id: read the history of `--owner`, if given."""
    names = (await chosen(run)).names if run.names_owners else None
    if names is not None and len(run.args.owners or ()) != 1:
        raise InvalidInputError("A conversation belongs to one owner. Give one --owner NAME.")
    with run.store.visiting(names[0]) if names else nullcontext():
        yield
