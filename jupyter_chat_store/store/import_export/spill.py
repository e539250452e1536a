"""Keeps a conversation's records in a temporary file, so that only a few are in memory at a time.

The records are copied there in one read transaction, so they show one state of the database. Slow
work, such as making a file of them, then keeps no transaction open.
"""

import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Any, Self, TypeVar, cast, overload

from ...errors import UnavailableError

T = TypeVar("T")
U = TypeVar("U")

AS_OBJECTS = 4 * 2**20
"""How many bytes of small values stay as they are, which is quickest."""
IN_MEMORY = 8 * 2**20
"""How many bytes of the other values stay in memory, before they all move to the file."""
_SMALL = 64 * 1024
_PAUSE = 0.0002  # seconds


class LazyList(Sequence[T]):
    """A list that loads an item each time that it is asked for."""

    def __init__(self, loaders: Iterable[Callable[[], T]] = ()) -> None:
        self.loaders = list(loaders)

    def __len__(self) -> int:
        return len(self.loaders)

    def __iter__(self) -> Iterator[T]:
        return (load() for load in self.loaders)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyList[T]": ...
    def __getitem__(self, index: int | slice) -> "T | LazyList[T]":
        return LazyList(self.loaders[index]) if isinstance(index, slice) else self.loaders[index]()

    def mapped(self, convert: Callable[[T], U]) -> "LazyList[U]":
        """A list of the converted items."""
        return LazyList(partial(lambda load: convert(load()), load) for load in self.loaders)


class Spill:
    """Holds values until its `with` block ends. It blocks, and is for one thread at a time.

    Only this process can read or write the file, so it is safe to use `pickle`.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._room = AS_OBJECTS
        self._next_pause = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()

    def keep(self, value: T, size: int | None = None) -> Callable[[], T]:
        """Return a function that loads the value. `size` is about that of its JSON, if known."""
        if size is not None and size <= min(self._room, _SMALL):
            self._room -= size
            return lambda: value
        self._let_other_threads_run()
        try:
            start = self._file.seek(0, SEEK_END)
            pickle.dump(value, self._file)
            self._file.flush()
        except OSError as error:
            raise _no_temporary_file(error) from None
        return cast(Callable[[], T], partial(self._load, start))

    def keep_all(self, values: Iterable[T]) -> LazyList[T]:
        return LazyList(map(self.keep, values))

    def _load(self, start: int) -> Any:
        self._let_other_threads_run()
        self._file.seek(start)
        return pickle.load(self._file)

    def _let_other_threads_run(self) -> None:
        """Pause for a moment, as often as Python would usually switch threads.

        Each use of the file releases the GIL, but too briefly for another thread to take it. That
        also restarts the timer by which Python forces a switch, so the event loop could wait long.
        """
        if time.monotonic() > self._next_pause:
            time.sleep(_PAUSE)
            self._next_pause = time.monotonic() + sys.getswitchinterval()


def _no_temporary_file(error: OSError) -> UnavailableError:
    """The error to raise instead of `error`, which would be taken for an outage of the database."""
    return UnavailableError(
        f"The conversation is large, and can't be kept in a temporary file: {error.strerror}. "
        "Make room in the temporary folder.",
        "no_temporary_file",
    )
