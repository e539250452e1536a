"""The spool: the folder where a recorded call waits, on disk, until a store has committed it.

Kernels and scripts write to it (`kernel/`), and servers and commands empty it
(`transfer/intake.py`). This package is what the two sides share, and needs neither of them.

- `entries.py` has what is written for one call.
- `files.py` has the folders and the files' names, and `writer.py` adds files within the bound.
- `notes.py` has the note in which a server tells a kernel whether, and where, to spool.
- `resent.py` recognises the history that a call sends again.
"""
