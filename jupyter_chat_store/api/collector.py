"""Makes Python's full collections of garbage rarer while a whole conversation is in memory.

A full collection stops every thread, for a tenth of a second or more in a Jupyter server. Python
starts one whenever the number of objects has grown by a quarter. So reading a long conversation
would start several in a row, none of which could free it.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# How many collections of young objects there must be between two full ones. Python's default is 10.
_PATIENCE = 300


@contextmanager
def fewer_full_collections() -> Iterator[None]:
    """Use this only on the event loop.

    If two blocks overlap, the usual setting comes back when the one that began first ends.
    """
    before = gc.get_threshold()
    patient = (*before[:2], max(before[2], _PATIENCE))
    gc.set_threshold(*patient)
    try:
        yield
    finally:
        if before != patient and gc.get_threshold() == patient:  # Keep anyone else's new setting.
            gc.set_threshold(*before)
