"""Looking after the store: background chores, and what an admin's commands do."""
