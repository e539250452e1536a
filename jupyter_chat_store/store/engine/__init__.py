"""Runs SQL: connections, transactions, commits, the two kinds of database, and the schema."""
