"""Reads and writes whole conversations, for import and export.

A *bundle* (`bundles.py`) is a conversation with all its messages and its attachments' records.
`matching.py` plans what importing a bundle would add, from what `catalog.py` knows of the stored
conversations and `growth.py` of unfinished replies. `dump_and_load.py` carries the plan out, and
notes what it added in `journal.py`, from which `undoing.py` can take an import back. A dry run
makes the same plans, and only remembers them. `archive.py` is the async way in.

File formats are not here. To add one, see the package `jupyter_chat_store.formats`.
"""
