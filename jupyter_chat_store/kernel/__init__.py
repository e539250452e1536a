"""Records the model calls of a notebook or a script.

Code that decides what such a process records, and when, belongs here.

- `cells.py` is the IPython extension, and `blocks.py` has `recording()` and `paused()`. Each gives
  `listeners/` a recorder. `threads.py` carries a block into the threads that it starts.
- `spooling.py` follows each call, and writes it to the spool when it ends.
- `prompts.py` picks the messages of a call's prompt that are to be stored, from the
  outline that `outlines.py` makes. `program.py` finds few-shot examples in the user's source.
- `origin.py` finds out which notebook or script this is, and what its server allows.
- `persona_magic.py` hears `%%ai @persona`, whose model runs in the server.

The REST client is in `client/`. Its classes were released under this package's name, so they can
still be imported from here.
"""

from ..client import AsyncChat, AsyncStore, Chat, Store, connect

__all__ = ["AsyncChat", "AsyncStore", "Chat", "Store", "connect"]
