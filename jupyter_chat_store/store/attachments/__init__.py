"""Attachments' records, and the rules for when their bytes may be removed.

The bytes themselves are in the `blobs` package. Attachments with the same bytes share one file.

*Garbage* is the bytes of deleted attachments, which wait to be removed. A *stray* is a file that no
record refers to, left by a crash during an upload. A *mark* is a small file in the attachments'
folder that says which database may remove files there (see `ownership.py`).
"""
