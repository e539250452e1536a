"""Full-text search. Words are split here, not by the database, to suit code and any script.

A *search entry* is the row that holds the words of one message or title, and its `doc` is a number
that is higher for later entries. A *term* is a word or phrase of a query.

Writing: `texts.py` picks a message's text, `words.py` splits it, and `indexing.py` stores the
entry. Then `stemming.py` stores the entry's stems, from `stems.py`.
`admin/indexer.py` runs both steps, with `large_messages.py` for a message that needs many commits.

Reading: `query.py` answers a search. `all_words.py` ranks for `match=all`, and `best_match.py` for
`match=best`, with `question.py`, `candidates.py` and `scoring.py`. Both find entries through
`scope.py`. `snippets.py` shows why an entry matched.

What differs between the databases is behind `engine.backends.search_engine.SearchEngine`.
"""
