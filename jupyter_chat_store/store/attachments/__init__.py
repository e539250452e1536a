"""Attachments' records, and when their bytes may be removed. The bytes are in `blobs`."""
