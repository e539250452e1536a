"""Starts the child process in `worker.py` when it is needed, and sends searches to it."""

import pickle
import subprocess
import sys
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ....errors import UnavailableError

Range = tuple[int, int, int]
"""A part of a text: the text's number, and a start and stop in that text."""
Search = tuple[str, list[Range]]
"""A pattern, and where to look for it."""

_COMMAND = (sys.executable, "-I", "-S", "-W", "ignore", Path(__file__).with_name("worker.py"))


class SearchProcess:
    """The child process, for use by one thread at a time.

    The child ends when this object is garbage collected, or when the parent process ends.
    """

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def run(
        self, texts: Sequence[str], searches: Sequence[Search], seconds: float
    ) -> list[list[Range]]:
        """The matches of each search, in order, for as many searches as finish in `seconds`.

        Raises:
            UnavailableError: The child could not be started, or something else ended it.
        """
        answers: list[list[Range]] = []
        deadline = time.monotonic() + seconds
        try:
            child = self._running_child()
            assert child.stdin
            assert child.stdout
            pickle.dump((texts, searches, seconds), child.stdin)
            child.stdin.flush()
            for _ in searches:
                answers.append(pickle.load(child.stdout))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._stop()
            if isinstance(error, OSError) or time.monotonic() < deadline:
                raise UnavailableError(
                    f"The process that applies `ChatStore.redact_patterns` failed: {error!r}.",
                    "store_busy",
                ) from None
        except BaseException:
            self._stop()  # Or the child's answers would be taken for those of the next request.
            raise
        return answers

    def _running_child(self) -> subprocess.Popen[bytes]:
        if self._child is None or self._child.poll() is not None:
            self._stop()
            self._child = subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._end_child = weakref.finalize(self, _end, self._child)
        return self._child

    def _stop(self) -> None:
        if self._child:
            self._child = None
            self._end_child()


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:  # Leaving this block closes the pipes and waits for the child.
        child.kill()
