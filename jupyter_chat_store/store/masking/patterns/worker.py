"""The child process that runs the patterns. It is a script, and needs only the standard library.

It reads pickled requests from standard input until that closes, and writes a pickled answer for
each search in a request. `process.py` is the other end.
"""

import faulthandler
import os
import pickle
import runpy
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which may go on.
    # To import the package would load all of the store, which takes a second.
    skipping = runpy.run_path(str(Path(__file__).with_name("skipping.py")))
    compile_with_skips, matches = skipping["compile_with_skips"], skipping["matches"]
    nowhere = os.open(os.devnull, os.O_WRONLY)
    while True:
        try:
            texts, searches, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        compiled = {pattern: compile_with_skips(pattern) for pattern, _ in searches}
        # This timer needs no GIL, so it can end the process in the middle of a search.
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        for pattern, ranges in searches:
            found = [
                (number, *span)
                for number, start, stop in ranges
                for span in matches(compiled[pattern], texts[number], start, stop)
            ]
            pickle.dump(found, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
