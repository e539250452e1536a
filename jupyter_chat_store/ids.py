"""Makes ids for conversations, messages and model calls, and says which ids are valid."""

import hashlib
import os
import re
import time
from collections.abc import Iterable

# Python's `$` also matches before a final newline, which the lookahead rules out.
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,199}$(?!\n)"
ID_RULE = "1 to 200 of the characters A-Za-z0-9._:@-, starting with a letter or digit"
_VERSION_AND_VARIANT = 0x7000_8000_0000_0000_0000
_FREE_BITS = 0x0FFF_3FFF_FFFF_FFFF_FFFF

is_id = re.compile(ID_PATTERN).match


def new_id() -> str:
    """A UUIDv7, which sorts by the millisecond in which it was made."""
    noise = int.from_bytes(os.urandom(10)) & _FREE_BITS
    digits = f"{time.time_ns() // 1_000_000 << 80 | _VERSION_AND_VARIANT | noise:032x}"
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def is_distinctive(id_: str) -> bool:
    """Whether an id is long enough to be random.

    Two chats that share such a message id must be copies of each other. A short id, such as `m1`,
    proves nothing.
    """
    return len(id_) >= 16


def fit_id(foreign: str) -> str:
    """Turn another program's id into a valid one, always in the same way. A valid id is kept."""
    return foreign if is_id(foreign) else hashed_id([foreign])


def hashed_id(pieces: Iterable[str]) -> str:
    """An id made from a text, which is given in pieces."""
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece.encode(errors="surrogatepass"))
    return "x-" + digest.hexdigest()[:32]
