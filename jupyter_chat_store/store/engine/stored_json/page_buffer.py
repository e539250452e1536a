"""Collects the JSON of a page of records, which may be far larger than the memory.

A page is written in one read transaction, so it shows one state of the database. It is sent only
after that has ended, so a slow client never keeps a transaction or a reader thread waiting.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

import msgspec

from ....errors import UnavailableError
from ....records import MAX_COUNT

IN_MEMORY = 16 * 2**20
"""The size beyond which a bounded page moves to a temporary file."""
_RUN_BYTES = 256 * 1024


class PageBuffer:
    """A JSON object whose first field is a list of records. Call `write_records`, then `end`.

    If it `is_bounded`, a large page is kept in a temporary file, which `close` removes. Otherwise
    all of it stays in memory, for a caller that needs it there anyway.
    """

    def __init__(self, *, is_bounded: bool) -> None:
        self._is_bounded = is_bounded
        self.file = self._new_file()
        self.size = 0
        """The page's length in bytes, once it has ended."""

    @property
    def is_in_memory(self) -> bool:
        return not self._is_bounded or self.size <= IN_MEMORY

    def share_of_memory(self, records: int) -> int:
        """How large each of this many records may be, if all are to be in memory at once."""
        return IN_MEMORY // records if self._is_bounded else MAX_COUNT

    def write_records(self, name: str, records: Iterable[bytes], backwards: bool = False) -> bool:
        """Write the field `name`, and return whether there were any records.

        With `backwards`, they are written in the reverse of the order in which they come.
        """
        runs = _in_runs(records, backwards)
        write, separator = self.file.write, b""
        write(b'{"%s":[' % name.encode())
        try:
            for run in self._reversed(runs) if backwards else runs:
                write(separator)
                write(run)
                separator = b","
        except OSError as error:
            raise _no_temporary_file(error) from None
        return bool(separator)

    def end(self, **fields: object) -> None:
        """Write the fields that follow the list, and rewind `file` for reading."""
        try:
            self.file.write(b"]," + msgspec.json.encode(fields)[1:] if fields else b"]}")
            self.size = self.file.tell()
            self.file.seek(0)
        except OSError as error:
            raise _no_temporary_file(error) from None

    def as_bytes(self) -> bytes:
        """The whole page."""
        # Unlike `read`, `getvalue` makes no copy.
        return self.file.getvalue() if isinstance(self.file, BytesIO) else self.file.read()

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self.file.close()

    def _new_file(self) -> IO[bytes]:
        return SpooledTemporaryFile(IN_MEMORY) if self._is_bounded else BytesIO()

    def _reversed(self, runs: Iterator[bytes]) -> Iterator[bytes]:
        """Yield the runs in reverse order. If there are several, they wait in a second file."""
        first, second = next(runs, None), next(runs, None)
        if first is None or second is None:
            yield from [first] if first else []
            return
        with self._new_file() as waiting:
            starts = []
            for run in chain([first, second], runs):
                starts.append(waiting.tell())
                waiting.write(run)
            for start in reversed(starts):
                waiting.seek(start)
                yield waiting.read()
                waiting.truncate(start)


def _in_runs(records: Iterable[bytes], backwards: bool) -> Iterator[bytes]:
    """Join records into runs that are worth one write. An ordinary page is a single run."""
    run, size, step = [], 0, -1 if backwards else 1
    for record in records:
        run.append(record)
        if (size := size + len(record)) >= _RUN_BYTES:
            yield b",".join(run[::step])
            run, size = [], 0
    if run:
        yield b",".join(run[::step])


def _no_temporary_file(error: OSError) -> UnavailableError:
    """The error to raise instead of `error`, which would be taken for an outage of the database."""
    return UnavailableError(
        f"The page is large, and can't be kept in a temporary file: {error.strerror}. "
        "Ask for fewer records, or make room in the server's temporary folder.",
        "no_temporary_file",
    )
