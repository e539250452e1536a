"""Conversations and their messages: adding, reading, changing, forking and deleting them.

Every change to a conversation is made on a `conversations.ConversationEdit`, and every change to a
message goes through `rows.save`.

These terms are used throughout:

- A message's `seq` is its position in its conversation, counted from 1.
- A conversation's *version* rises with each change. A message has the version of its last change.
- A *revision* is a body that an edit replaced.
- A *delta* is a piece of text that is appended to a streaming message.
- A *tombstone* is what is left of a deleted message: its id and position, without content.
- A *stand-in* is a record made from a row's other columns, because its own record is damaged.
- A *location* is the absolute path of a conversation's chat file.
- A *request hash* is a hash of the request that added a message, to recognize a retry.
- A *host hash* is a hash of a message as its chat last showed it (see `host_hashes.py`).
"""
