"""Reads and writes whole conversations, for import and export.

A *bundle* is a conversation with all its messages and its attachments' records. `dump_and_load.py`
makes and stores bundles, `matching.py` finds the stored conversation that a bundle continues, and
`archive.py` is the async way in.

File formats are not here. To add one, see the package `jupyter_chat_store.formats`.
"""
