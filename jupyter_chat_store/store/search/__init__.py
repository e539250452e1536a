"""Full-text search. Words are split here, not by the database, to suit code and any script.

A *search entry* is the row that holds the words of one message or title, and its `doc` is a number
that is higher for later entries. A *term* is a word or phrase of a query.

`words.py` splits text, `indexing.py` writes the entries, `query.py` finds and ranks them, and
`snippets.py` shows why they matched. What differs between the databases is behind
`engine.backends.search_engine.SearchEngine`.
"""
