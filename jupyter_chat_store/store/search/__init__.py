"""Full-text search. Words are split here, not by the database, to suit code and any script."""
