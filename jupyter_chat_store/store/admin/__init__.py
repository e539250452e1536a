"""Looks after the store as a whole.

`housekeeping.py` runs the background chores of a `ChatStore`, and `indexer.py` the one for search.
The other modules do the work of an admin's commands: `maintenance.py` upgrades, examines and backs
up, `copying.py` copies between databases, and `users.py` manages PostgreSQL logins. They take only
the settings, and they block. `owners.py` finds whose histories a database holds.
"""
