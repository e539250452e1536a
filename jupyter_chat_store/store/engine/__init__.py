"""Runs SQL: connections, transactions, commits, the schema, and the two kinds of database.

Only this package touches a connection or a driver, or knows which kind of database is in use. Other
code is a function that takes a `Transaction`, called `tx`, and runs SQL in one of the three ways in
`sql_runner.py`.

Such a function is called *work*. `database.py` runs it on a thread, `connector.py` opens the
database for it, and `commits.py` commits it together with other callers' writes. One owner's writes
never overlap, even between processes, so a write may read, decide and then write without a race.

A *backend* is the code for one kind of database. An *outage* is a failure of the database, as
opposed to a bug in our SQL. A row is *damaged* if its record can't be decoded. To *scrub* is to
remove deleted text from the database's write-ahead log.
"""
