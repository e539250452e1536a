"""Keeps the conversation of each open chat in step with that chat and its file.

A *chat* is what a host, such as Jupyter Chat, shows in a panel and usually saves in a file. Its
*conversation* is the store's account of it. *Capture* is the package that watches chats and reports
their changes. A *slot* is the place that a chat without a file has in its host.

`changes.py` defines what capture reports, `chat_files.py` finds the conversation of a file, and
`syncing.py` applies the changes. `live_chats.py` is the async way in to all three.
"""
