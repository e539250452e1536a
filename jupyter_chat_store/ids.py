"""Ids: what one looks like, and how to make one."""

import hashlib
import re
import secrets
import time
import uuid

# The lookahead is for Python, whose `$` also matches before a final newline.
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,199}$(?!\n)"
ID_RULE = "1 to 200 of the characters A-Za-z0-9._:@-, starting with a letter or digit"

is_id = re.compile(ID_PATTERN).match


def new_id() -> str:
    """A UUIDv7, which sorts by the millisecond in which it was made."""
    head = time.time_ns() // 1_000_000 << 16 | 0x7000 | secrets.randbits(12)
    return str(uuid.UUID(int=head << 64 | 1 << 63 | secrets.randbits(62)))


def is_distinctive(id_: str) -> bool:
    """Whether an id is long enough to be random, so that two chats which have it are related."""
    return len(id_) >= 16


def fit_id(foreign: str) -> str:
    """Another program's id if it is a valid one here, else a stand-in that is always the same."""
    if is_id(foreign):
        return foreign
    return "x-" + hashlib.sha256(foreign.encode(errors="surrogatepass")).hexdigest()[:32]
