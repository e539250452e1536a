"""Tokens and cost: the ledger of model calls, and the reports that are made from it.

A *generation*, or *call*, is one request to a model. The *ledger* is the table that has one row for
each call, however many forks show that call, and keeps the row when its message is deleted.

`ledger.py` writes the table and `reports.py` sums it. `hourly_sums.py` keeps each hour's sums
ready, and `spans.py` decides where a report can use them. To add a way of grouping a report, see
`groupings.py`. An *asker* is the author of the prompt that a call answered (see `askers.py`).
"""
